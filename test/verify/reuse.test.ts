import { chmodSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { bubblewrap } from "../../src/sandbox/bubblewrap.ts";
import { unconfined } from "../../src/sandbox/unconfined.ts";
import { Store } from "../../src/verify/cache/store.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { open, openCheck, useMachine } from "./support.ts";

useMachine();

const claim = (name, holds) =>
  `const { add } = require("./add.js");\nrequire("node:test")("${name}", () => require("node:assert").ok(${holds}));\n`;
const FILES = { "add.js": "exports.add = (a, b) => a + b;\n", "add.test.js": claim("adds", "add(1, 2) === 3") };
const CHANGE = {
  "add.js": "exports.add = (a, b = 0) => a + b;\n",
  "one.test.js": claim("takes one", "add(1) === 1"),
};
const checksOf = (commands) => Object.entries(commands).map(([name, run]) => ({ name, run, timeoutSeconds: 60 }));
const openWith = (commands, files = {}, plan = {}) =>
  open(makeRepo({ ...FILES, ...files }), { plan: { checks: checksOf(commands), ...plan } });
/** What has been started since the last call. */
const started = ({ progress }) => progress.splice(0).flatMap((line) => line.match(/^(.*) started$/)?.[1] ?? []);

test("a change is checked and proved each time, and its run then serves as a baseline", async () => {
  const subject = await openWith({ lint: "node --check add.js", test: "node --test" }, {}, { proof: "report" });
  writeFiles(subject.repo, CHANGE);
  const { commit } = await subject.verify();
  const steps = started(subject);
  expect(steps.filter((step) => !step.startsWith("proof"))).toEqual([
    "base: lint",
    "base: test",
    "sealed: lint",
    "sealed: test",
    "candidate: lint",
    "candidate: test",
  ]);

  const second = await subject.verify({ candidate: commit });
  expect(started(subject)).toEqual(steps.slice(2));
  expect(second).toMatchObject({ verdict: "pass", proof: { level: "proven" } });
  expect(second.checks.some(({ reused }) => reused)).toBe(false);
  expect((await subject.verifier.baseline(commit)).checks).toMatchObject([{ reused: true }, { reused: true }]);
  expect(started(subject)).toEqual([]);
});

test("calls that share a store run and prove a change once", async () => {
  await Store.during(tempFolder(), async (store) => {
    const plan = { checks: checksOf({ test: "node --test" }), proof: "report" };
    const subject = await open(makeRepo(FILES), { plan, store });
    writeFiles(subject.repo, CHANGE);
    const first = await subject.review();
    subject.progress.length = 0;
    expect(await subject.review({ candidate: first.commit })).toEqual(first);
    expect(subject.progress).toEqual([]);
  });
});

test("another mode, variable, program or copied file is another baseline", async () => {
  const run = 'test ! -x a.txt && test "$MODE$LEVEL" != bad && ! grep -q bad .env';
  const plan = { copy: [".env"], passEnv: ["LEVEL"] };
  const programs = tempFolder();
  vi.stubEnv("PATH", `${programs}:${process.env.PATH}`);
  vi.stubEnv("LEVEL", "");
  const subject = await openCheck(run, { files: { ".gitignore": ".env\n", "a.txt": "" }, plan });
  writeFiles(subject.repo, { ".env": "good" });
  const isGreenWith = async (env) => {
    const other = await open(subject.repo, { folder: subject.folder, plan: { ...subject.plan, env } });
    return (await other.verifier.baseline(other.base)).failures.length === 0;
  };
  expect([await isGreenWith({}), await isGreenWith({ MODE: "bad" })]).toEqual([true, false]);
  vi.stubEnv("LEVEL", "bad");
  expect(await isGreenWith({})).toBe(false);
  vi.stubEnv("LEVEL", "");
  writeFiles(programs, { grep: "#!/bin/sh\n" });
  chmodSync(join(programs, "grep"), 0o755);
  expect(await isGreenWith({})).toBe(false);
  rmSync(join(programs, "grep"));
  writeFiles(subject.repo, { ".env": "bad" });
  expect(await isGreenWith({})).toBe(false);

  await subject.sh("printf good > .env");
  expect(await isGreenWith({})).toBe(true);
  await subject.sh("chmod +x a.txt");
  expect(await isGreenWith({})).toBe(false);
});

test("a stored baseline is run again before it counts against a change", async () => {
  const subject = await openCheck("test ! -e a.txt");
  await subject.verifier.baseline(subject.base);
  started(subject);
  writeFiles(subject.repo, { "a.txt": "" });
  expect((await subject.verify()).verdict).toBe("fail");
  expect(started(subject)).toEqual(["sealed: test", "sealed, again: test", "base: test"]);
});

test("a check that reads the commit is run again for another commit of the same files", async () => {
  const subject = await openCheck("! git log -1 --format=%s | grep WIP && touch -a -d @0 .git/refs/heads/oms/check");
  expect((await subject.verifier.baseline(subject.base)).failures).toEqual([]);
  expect((await subject.verifier.baseline(subject.base)).checks).toMatchObject([{ reused: true }]);
  expect((await subject.verifier.baseline(commitAll(subject.repo, "WIP"))).failures).toEqual(["test"]);
});

test.each([
  ["fails", "false", {}],
  ["hides a failed test", "printf '1..1\\nnot ok 1 - a\\n'", {}],
  ["may see what lies outside a sandbox", "true", { sandbox: unconfined }],
])("a base that %s is never stored", async (_, run, options) => {
  const subject = await openCheck(run, options);
  await subject.verifier.baseline(subject.base);
  await subject.verifier.baseline(subject.base);
  expect(started(subject)).toEqual(["base: test", "base: test"]);
});

test("a quick check that fails spares the slow ones, and one that needs an earlier check waits for it", async () => {
  // The real sandbox, in which the tests seem to take a minute and anything else a second.
  const run = async (request) => ({
    ...(await bubblewrap.run(request)),
    durationMs: request.command.includes("--test") ? 60_000 : 1000,
  });
  const commands = { lint: "! grep TODO add.js", test: "node --test && touch made", types: "test -e made" };
  const subject = await open(makeRepo(FILES), {
    plan: { checks: checksOf(commands) },
    sandbox: { ...bubblewrap, run },
  });
  await subject.verifier.baseline(subject.base);
  started(subject);
  writeFiles(subject.repo, { ...CHANGE, "add.js": `${CHANGE["add.js"]}// TODO\n` });
  expect(await subject.verify()).toMatchObject({
    problems: ["With the candidate's own tests, the check lint exited with 1."],
    notes: expect.arrayContaining([expect.stringContaining("slower checks did not run")]),
  });
  expect(started(subject)).toEqual([
    "candidate: lint",
    "candidate, again: lint",
    ...Object.keys(commands).map((name) => `base: ${name}`),
  ]);

  writeFiles(subject.repo, CHANGE);
  const { verdict, checks } = await subject.verify();
  expect(verdict).toBe("pass");
  expect(checks.filter(({ run }) => run === "candidate").map(({ name }) => name)).toEqual(Object.keys(commands));
});

test("Cargo compiles a dependency once, and a run gets neither the project's old code nor another run's writes", async () => {
  // A crate in the checkout would be compiled anew, so this one is a Git dependency.
  const crate = (name, more = "") => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n${more}`;
  const library = join(tempFolder(), "one");
  // A sandbox can read the folders on PATH.
  vi.stubEnv("PATH", `${process.env.PATH}:${library}`);
  git(
    makeRepo({ "Cargo.toml": crate("one"), "src/lib.rs": "pub const ONE: u8 = 1;" }),
    "clone",
    "--bare",
    ".",
    library,
  );
  const subject = await open(
    makeRepo({
      "Cargo.toml": crate("two", `[dependencies]\none = { git = "file://${library}" }\n`),
      "src/main.rs": 'fn main() { println!("{}", one::ONE + 1); }\n',
    }),
  );
  const ask = async (command) => (await subject.verifier.run(commitAll(subject.repo), command, subject.base)).output;
  const spoil = 'for file in target/debug/deps/libone-*; do echo spoilt > "$file" && echo spoilt; done';
  expect(await ask(`${spoil}; ls target/debug/two; git status --short`)).toMatch(/^(spoilt\n)+ls: [^\n]*\n$/);
  await subject.sh("sed -i 's/+ 1/+ 2/' src/main.rs; mkdir tests; touch tests/new.rs README.md");
  const output = await ask("cargo run");
  expect(output).toMatch(/Compiling two.*\n3\n$/s);
  expect(output).not.toContain("Compiling one");
  expect(subject.progress.filter((line) => line === "setup: compiling the dependencies")).toHaveLength(1);
  expect(readFileSync(join(subject.repo, "src/main.rs"), "utf8")).toContain("println");
});

test("Go compiles the standard library once, and sees a changed header in another folder", async () => {
  const subject = await openCheck("go build -o /dev/null .", {
    files: {
      "go.mod": "module example.invalid/p\n\ngo 1.19\n",
      "include/limit.h": "#define LIMIT 10\n",
      "p.go": 'package main\n\n// #include "include/limit.h"\nimport "C"\n\nfunc main() { println(C.LIMIT) }\n',
    },
    timeoutSeconds: 600,
  });
  writeFiles(subject.repo, { "include/limit.h": "#define LIMIT 7\n" });
  const { output } = await subject.verifier.run(commitAll(subject.repo), "go run -v .", subject.base);
  expect(output).toBe("example.invalid/p\n7\n");
});

test("a change to the docs alone is compared with the base too, since a test may depend on a file that it never opens", async () => {
  const run = `echo "ok 1 - a"; if [ $(stat -c %s README.md) -gt 5 ]; then echo "ok 2 - b"; echo 1..2; else echo 1..1; fi`;
  const subject = await openCheck(run, { files: { "README.md": "one\ntwo\n" } });
  writeFiles(subject.repo, { "README.md": "one\n" });
  expect(await subject.review()).toMatchObject({ verdict: "fail", problems: [expect.stringMatching(/\bb\b/)] });
});
