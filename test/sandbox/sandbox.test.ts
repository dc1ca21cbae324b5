import { once } from "node:events";
import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { OmsError } from "../../src/platform/errors.ts";
import { bubblewrap, probeSandbox } from "../../src/sandbox/bubblewrap.ts";
import { unconfined } from "../../src/sandbox/unconfined.ts";
import { git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { open, openCheck, shell } from "../verify/support.ts";

afterEach(() => vi.unstubAllEnvs());

const WAIT = { timeout: 60_000 };
const uniqueSleep = () => `sleep 9${Math.floor(Math.random() * 1e8)}`;

function isRunning(command) {
  return readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim() === command;
    } catch {
      return false;
    }
  });
}

async function listen() {
  const server = createServer((_, response) => response.end("from the host"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return server.address().port;
}

const get = (port) =>
  `node -e 'fetch("http://127.0.0.1:${port}").then((r) => r.text()).then(console.log, () => console.log("refused"))'`;

test("a check can write, spawn, use loopback and ask Git about HEAD, and sees nothing else", async () => {
  vi.stubEnv("GITHUB_TOKEN", "outer-value");
  const { verifier, base, repo, folder } = await openCheck("true", {
    files: { "a.txt": "" },
    plan: { env: { TZ: "UTC" } },
  });
  const ask = async (command) => (await verifier.run(base, command)).output.trim();

  expect(await ask("touch b ~/c /tmp/d && git rev-parse HEAD^{tree} && git status -s")).toBe(
    `${git(repo, "rev-parse", "HEAD^{tree}")}\n?? b`,
  );
  // The history has the real shape, and no file of any other commit.
  expect(await ask("git cat-file --batch-all-objects --batch-check | grep -c blob")).toBe("1");
  expect(
    await ask(
      `node -e 'const s = require("net").createServer().listen(0, () => require("net").connect(s.address().port, () => { console.log("ok"); process.exit(); }))'`,
    ),
  ).toBe("ok");
  expect(await ask(get(await listen()))).toBe("refused");
  expect(await ask("echo $TZ $GITHUB_TOKEN; grep CapEff /proc/self/status; ls -A ~")).toMatch(/^UTC\nCapEff:\s0+$/);
  expect(await ask(`ls -d ${repo} ${folder} 2>/dev/null; touch /usr/oms-test 2>/dev/null || echo read-only`)).toBe(
    "read-only",
  );
  expect(git(repo, "status", "--porcelain")).toBe("");
});

test("forwards the ports that the plan names, and asks for a human when nothing listens", async () => {
  const [named, other] = [await listen(), await listen()];
  const { verifier, base, repo } = await openCheck("true", { plan: { forwardPorts: [named] } });
  expect((await verifier.run(base, `${get(named)}; ${get(other)}`)).output).toBe("from the host\nrefused\n");

  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  const closed = await open(repo, { plan: { forwardPorts: [port] } });
  expect((await closed.verifier.baseline(base)).cannotStart).toContain(`Nothing listens on port ${port}`);
});

describe.each([
  ["bubblewrap", bubblewrap],
  ["unconfined", unconfined],
])("%s", (name, sandbox) => {
  test("ends a hanging check and its children", async () => {
    const sleep = uniqueSleep();
    const subject = await openCheck(`${sleep} & ${sleep}`, { sandbox, timeoutSeconds: 0.5 });
    const result = await subject.verify();
    expect(result).toMatchObject({
      verdict: "fail",
      checks: [{ exit: null }],
      problems: [expect.stringContaining("time limit")],
    });
    expect(result.notes.some((note) => note.includes("without a sandbox"))).toBe(sandbox === unconfined);
    await vi.waitFor(() => expect(isRunning(sleep)).toBe(false), WAIT);
  });

  test("ends a flooding check, and keeps a bounded log", async () => {
    const subject = await openCheck("[ ! -e loud ] || yes 'a line of a check that never stops printing'", { sandbox });
    await subject.sh("touch loud");
    const { problems, checks, excerpt } = await subject.verify();
    expect(problems).toEqual([expect.stringContaining("printing more than 32 MiB")]);
    expect(subject.evidence.get(checks[0].log).length).toBeLessThan(1_100_000);
    expect(excerpt.length).toBeLessThan(20_000);
  });

  test("leaves nothing running when the verifier is killed, and the next call clears its folder", async () => {
    const sleep = uniqueSleep();
    const { repo, base, plan, folder, verifier } = await openCheck(sleep, { sandbox });
    const script = `import { createVerifier } from "./src/verify/verifier.ts";
      import * as sandboxes from "./src/sandbox/${name}.ts";
      const options = ${JSON.stringify({ gitDir: join(repo, ".git"), checkout: repo, folder, plan })};
      await createVerifier({ ...options, saveEvidence: String, sandbox: sandboxes.${name} }).baseline("${base}");`;
    const child = execa("node", ["--import", "tsx", "--input-type=module", "-e", script], { reject: false });
    await vi.waitFor(() => expect(isRunning(sleep)).toBe(true), WAIT);
    child.kill("SIGKILL");
    await child;
    await vi.waitFor(() => expect(isRunning(sleep)).toBe(false), WAIT);

    expect(readdirSync(join(folder, "runs"))).toHaveLength(1);
    await verifier.run(base, "true");
    expect(readdirSync(join(folder, "runs"))).toEqual([]);
  });
});

test("ends a daemon, and says so", async () => {
  const sleep = uniqueSleep();
  const result = await (await openCheck(`setsid nohup ${sleep} &`)).verify();
  expect(result.verdict).toBe("pass");
  expect(result.notes).toContain("The check test left processes running, which were ended.");
  await vi.waitFor(() => expect(isRunning(sleep)).toBe(false), WAIT);
});

test("a fault of the sandbox is an error with its fix, never a verdict", async () => {
  await probeSandbox();
  const subject = await openCheck("true");
  const programs = tempFolder();
  writeFiles(programs, { bwrap: "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1" });
  chmodSync(join(programs, "bwrap"), 0o755);
  vi.stubEnv("PATH", `${programs}:${process.env.PATH}`);
  await expect(probeSandbox()).rejects.toThrow(/uid map[\s\S]*Ubuntu 24.04.*AppArmor/);
  await expect(subject.verify()).rejects.toBeInstanceOf(OmsError);
});

test("verifies commits of a bare repository beside a folder that is no repository", async () => {
  const checkout = tempFolder();
  const subject = await openCheck("test -e a.txt", { files: { "a.txt": "" }, checkout, sandbox: unconfined });
  await subject.sh("git clone -q --bare . ../bare.git");
  const bare = await open(makeRepo({}), { checkout, gitDir: join(subject.repo, "../bare.git"), plan: subject.plan });
  expect(await bare.verify({ base: subject.base, candidate: subject.base })).toMatchObject({ verdict: "pass" });
  expect(readdirSync(checkout)).toEqual([]);
});

test("submodules are present for checks and for workers", async () => {
  const library = makeRepo({ "library.txt": "shared" });
  const repo = makeRepo({});
  await shell(repo, `git -c protocol.file.allow=always submodule add -q ${library} vendor/library`);
  const { verifier, base } = await open(repo);
  expect(await verifier.run(base, "cat vendor/library/library.txt; git status -s")).toMatchObject({
    exit: 0,
    output: "shared",
  });

  const worktree = join(tempFolder(), "worktree");
  git(repo, "worktree", "add", "-q", "--detach", worktree);
  expect(await verifier.provision(base, worktree)).toEqual(["vendor/library"]);
  expect(existsSync(join(worktree, "vendor/library/library.txt"))).toBe(true);
});

test("format gives the formatted tree, and the commit's own when it fails", async () => {
  const files = { "a.txt": "a\n" };
  const good = await openCheck("true", { files, plan: { format: "sed -i s/a/b/ a.txt; touch stray" } });
  const tree = await good.verifier.format(good.base);
  expect([git(good.repo, "ls-tree", "--name-only", tree), git(good.repo, "show", `${tree}:a.txt`)]).toEqual([
    "a.txt",
    "b",
  ]);
  const bad = await openCheck("true", { files, plan: { format: "rm a.txt; false" } });
  expect(await bad.verifier.format(bad.base)).toBe(git(bad.repo, "rev-parse", "HEAD^{tree}"));
});
