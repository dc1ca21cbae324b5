// The delivery job, against a GitHub whose rules judge each pushed commit.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { brokenMessageRule } from "../../src/github/message-rules.ts";
import { deliver } from "../../src/jobs/deliver.ts";
import { commitTree, treeOf } from "../../src/workspace/commit.ts";
import { git, tempFolder } from "../support/repo.ts";
import { setUp } from "./setup.ts";

async function start() {
  const world = await setUp();
  const { hub, github, local, commit } = world;
  /** A verified change on `base`, and the job that delivers it. */
  const candidate = async (files, message, base = hub.head("main")) => {
    const tree = await treeOf(local, commit(files));
    const id = await commitTree(local, { tree, parents: [base], message: `${message}\n\nWhy.\n`, atMs: 1e12 });
    const attempt = {
      ...{ number: 1, commit: id, startPoint: { base, parents: [base], start: base } },
      verification: { checks: [], notes: [], sealedChanges: [] },
      grade: { engine: "codex", verdict: "pass", summary: "" },
    };
    const ticket = { kind: "goal", key: "main", title: message, attempts: [attempt], unsealed: [], pull: null };
    const campaign = { id: "c", branch: "oms/c", push: "allowed", remote: github.remote, rules: {}, tickets: [ticket] };
    return { id, base, send: () => deliver({ services: { git: local }, campaign, ticket, progress() {} }) };
  };
  return { ...world, candidate };
}

test("once the operator turns signing on, the refused commit is made again from the same tree", async () => {
  const { hub, checkout, candidate } = await start();
  hub.enforce({ signatures: true });
  const { id, send } = await candidate({ "add.js": "a + b\n" }, "Add");
  await expect(send()).rejects.toMatchObject({ reason: "refused", message: expect.stringContaining("signatures") });

  const key = join(tempFolder(), "key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  git(checkout, "config", "user.name", "Ann");
  const settings = { "gpg.format": "ssh", "user.signingkey": key, "commit.gpgsign": "true", "user.email": "a@b.c" };
  for (const [name, value] of Object.entries(settings)) git(checkout, "config", name, value);
  expect(await send()).toMatchObject({ type: "candidate.delivered", commit: hub.head("oms/c") });
  expect(hub.git("log", "-1", "--format=%T %ce", "oms/c")).toBe(`${git(checkout, "rev-parse", `${id}^{tree}`)} a@b.c`);
});

test("a message or a secret that GitHub refuses goes to the worker, unless the commit is the operator's", async () => {
  const { hub, commit, candidate } = await start();
  hub.enforce({ subject: "^fix: ", secret: "ACME-KEY" });
  const badMessage = await candidate({ "add.js": "a + b\n" }, "Add");
  const ground = { parents: [badMessage.base], start: badMessage.id };
  const told = (words) => ({ type: "follow_up.prepared", refused: true, feedback: expect.stringContaining(words) });
  expect(await badMessage.send()).toMatchObject({ ...told("^fix:"), ground });
  expect(await (await candidate({ "add.js": "ACME-KEY\n" }, "fix: add")).send()).toMatchObject(told("path: add.js:1"));

  const own = commit({ "add.js": "b + a\n" }, "Unpushed");
  await expect((await candidate({ "a.txt": "" }, "fix: add", own)).send()).rejects.toMatchObject({ reason: "refused" });
  const good = await candidate({ "b.txt": "" }, "fix: add");
  expect(await good.send()).toMatchObject({ type: "candidate.delivered", commit: good.id });
});

test("a refused file goes to the worker only if the change holds it, and no other rule is broken", async () => {
  const { hub, commit, candidate } = await start();
  const told = { type: "follow_up.prepared", refused: true };
  const asked = { reason: "refused" };
  hub.enforce({ path: "*.pem" });
  const ours = await candidate({ "my key.pem": "" }, "Add");
  expect(await ours.send()).toMatchObject(told);
  const own = commit({ "b.txt": "" }, "Unpushed");
  await expect((await candidate({ pem: "" }, "Add", own)).send()).rejects.toMatchObject(asked);

  hub.rejectPushes("error: File my key.pem is 120.00 MB\nerror: GH001: Large files detected.");
  expect(await ours.send()).toMatchObject(told);
  hub.rejectPushes(
    `- Commit message must start with fix\n  ${ours.id}\n- Changes must be made through a pull request.`,
  );
  await expect(ours.send()).rejects.toMatchObject(asked);
});

test.each([
  [{ operator: "starts_with", pattern: "fix: " }, false],
  [{ operator: "ends_with", pattern: "Why." }, false],
  [{ operator: "contains", pattern: "JIRA-" }, true],
  [{ operator: "contains", pattern: "add", negate: true }, true],
  [{ operator: "regex", pattern: "(?i)^FIX: \\w+" }, false],
  [{ operator: "regex", pattern: "^feat" }, true],
  [{ operator: "regex", pattern: "^fix: .{1,50}$" }, false],
  [{ operator: "regex", pattern: `^(${"[^!]|".repeat(20)}a)*!` }, false],
  [{ operator: "regex", pattern: "\\Afeat" }, false],
])("the rule %j is known to be broken: %s", (rule, isBroken) => {
  expect(brokenMessageRule([{ negate: false, ...rule }], "fix: add\n\nWhy.\n") !== undefined).toBe(isBroken);
});
