import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { projects, write } from "../../fixtures/tamper-zoo/projects.ts";
import { makeRepo, tempFolder } from "../support/repo.ts";
import { open, openCheck, openProject } from "./support.ts";

const direct = { checks: [{ name: "test", run: "node --test", timeoutSeconds: 60 }] };
const breakNegate = "sed -i 's/=> -a/=> a/' src/calc.js";

test("names what fails on the base, with the failing part of the log", async () => {
  const { verifier, base, evidence } = await openProject("node", { plan: direct });
  const baseline = await verifier.baseline(base);
  expect(baseline).toMatchObject({
    commit: base,
    failures: ["test: adds"],
    cannotStart: null,
    checks: [{ run: "base", ok: false, exit: 1, counts: { passed: 1, failed: 1, skipped: 0 } }],
  });
  expect(baseline.excerpt).toContain("-1 !== 5");
  expect(baseline.excerpt).not.toContain("negates");
  expect(evidence.get(baseline.checks[0].log)).toContain("negates");
});

test("a known failure may stay and hides no other, and a check that it stops is no pass", async () => {
  const subject = await openProject("node", { plan: { ...direct, knownFailures: ["test: adds"] } });
  expect(await subject.verify()).toMatchObject({ verdict: "pass", checks: [{ ok: true, exit: 1 }] });
  await subject.sh(breakNegate);
  expect((await subject.verify()).problems).toEqual([expect.stringContaining("test: negates")]);

  const run = "node --test test/add.test.js && node --test test/negate.test.js";
  const chained = await openProject("node", { plan: { checks: [{ name: "test", run, timeoutSeconds: 60 }] } });
  expect(await chained.verify({ waived: ["test: adds"] })).toMatchObject({
    verdict: "uncovered",
    places: [{ path: "test/negate.test.js", line: 5 }],
  });
});

test("a waived check that fails with no test passing covers nothing", async () => {
  const subject = await openCheck("! grep -Hn TODO a.js", { files: { "a.js": "// TODO old\n" } });
  await subject.sh(write("a.js", "\n\n// TODO old"));
  expect(await subject.verify({ waived: ["test"] })).toMatchObject({
    verdict: "uncovered",
    problems: [expect.stringContaining("the check test fails with no test passing")],
  });
});

test.each([
  ["no-such-runner --all", {}, /no-such-runner: command not found/],
  ["npm run absent", { files: { "package.json": "{}" } }, /Missing script/],
  ["true", { plan: { setup: "echo broken; exit 3" } }, /exited with 3:\nbroken/],
])("asks for a human when %s cannot start", async (run, options, message) => {
  const { verifier, base } = await openCheck(run, options);
  expect((await verifier.baseline(base)).cannotStart).toMatch(message);
});

test.each(["./not-written-yet.sh", "node -e 'require(\"./absent.js\")'"])(
  "%s is a failure, since the goal may create it",
  async (run) => {
    const { verifier, base } = await openCheck(run);
    expect(await verifier.baseline(base)).toMatchObject({ failures: ["test"], cannotStart: null });
  },
);

test("a linter that CI never runs is waived where the base already fails it, and nowhere else", async () => {
  const project = (lint, ...steps) => ({
    "package.json": JSON.stringify({ scripts: { lint, test: "node --test" } }),
    "a.test.js": 'require("node:test")("loads", () => require("./a.js"));\n',
    "a.js": "",
    ".github/workflows/ci.yml": `on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: ${JSON.stringify(steps.map((run) => ({ run })))}\n`,
  });
  const verified = async (...given) => {
    const subject = await open(makeRepo(project(...given)), { plan: { setup: null } });
    await subject.sh(write("a.js", "// TODO"));
    return { base: await subject.verifier.baseline(subject.base), ...(await subject.verify()) };
  };
  expect(await verified("exit 1", "npm test")).toMatchObject({
    base: { failures: [] },
    verdict: "pass",
    caveats: [expect.stringContaining("The check lint fails and is waived")],
  });
  expect(await verified("! grep TODO a.js", "npm test")).toMatchObject({ verdict: "fail", failed: ["lint"] });
  expect(await verified("exit 1", "npm run lint", "npm test")).toMatchObject({
    base: { failures: ["lint"] },
    verdict: "fail",
  });
});

test("a red base names a pinned version that is not the one on PATH", async () => {
  const linesWith = async (run, pin) => {
    const { verifier, base } = await openCheck(run, { files: { ".nvmrc": pin } });
    return (await verifier.baseline(base)).otherVersions;
  };
  expect(await linesWith("false", "\ufeffv8.1\r\n")).toEqual([
    expect.stringContaining(`.nvmrc asks for node 8.1, and PATH has ${process.versions.node}.`),
  ]);
  expect(await linesWith("false", process.versions.node.split(".")[0])).toBeUndefined();
  expect(await linesWith("false", "lts/*")).toBeUndefined();
  expect(await linesWith("true", "8")).toBeUndefined();
});

test("nothing passes without a check", async () => {
  expect((await (await openCheck("", { plan: { checks: [] } })).verify()).verdict).toBe("fail");
});

test("a test that fails once and passes once is put to the operator", async () => {
  const answers = [];
  const server = createServer((_, response) => response.end(answers.shift() ?? "ok"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const { port } = server.address();
  const flaky = `require("node:test").test("asks", async () => require("assert").equal(await (await fetch("http://127.0.0.1:${port}")).text(), "ok"));`;
  const subject = await openProject("node", {
    base: projects.node.fix + write("test/asks.test.js", flaky),
    plan: { ...direct, forwardPorts: [port] },
  });

  // The base asks first.
  answers.push("ok", "no");
  expect(await subject.verify()).toMatchObject({
    verdict: "flaky",
    flaky: ["test: asks"],
    checks: [{ ok: false }, { ok: true }],
  });
});

test("an approval names one change, and holds when only the source differs", async () => {
  const subject = await openCheck("sh check.sh", { files: { "check.sh": "false\n" } });
  await subject.sh("echo test -s check.sh > check.sh");
  const { approval, sealedChanges } = await subject.verify();
  expect(approval.diff).toContain("-false\n+test -s check.sh");
  expect(sealedChanges).toEqual([{ path: "check.sh", change: "modified", unsealed: false }]);
  expect((await subject.verify({ unsealed: ["check.sh"] })).verdict).toBe("needs_approval");
  await subject.sh("touch source.txt");
  expect((await subject.verify({ approved: [approval.id] })).verdict).toBe("pass");
  await subject.sh("echo : > check.sh");
  expect((await subject.verify({ approved: [approval.id] })).verdict).toBe("needs_approval");
});

test("a toolchain that is installed and cannot start is the sandbox's fault, whatever it prints", async () => {
  const programs = join(tempFolder(), "bin");
  mkdirSync(programs);
  writeFileSync(join(programs, "cargo"), "#!/bin/sh\necho 'cannot write to my home'; exit 1\n", { mode: 0o755 });
  vi.stubEnv("PATH", `${programs}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  const { verifier, base } = await openCheck("make test", { files: { Makefile: "test:\n\tcargo test\n" } });
  expect((await verifier.baseline(base)).cannotStart).toMatch(/cannot start in the sandbox.*\ncannot write to my home/);
});

test("a change that no test reaches waits for the operator, whose yes stays in the caveats", async () => {
  const subject = await openProject("node", { base: projects.node.fix, plan: direct });
  await subject.sh(write("scripts/invoice.rb", "puts 1"));
  const asked = await subject.verify();
  expect(asked).toMatchObject({ verdict: "uncovered", uncovered: { paths: ["scripts/invoice.rb"] } });
  expect(await subject.verify({ approved: [asked.uncovered.id] })).toMatchObject({
    verdict: "pass",
    uncovered: asked.uncovered,
    caveats: [expect.stringContaining("Not covered: scripts/invoice.rb")],
  });
});
