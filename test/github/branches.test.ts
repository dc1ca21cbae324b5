import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { defaultBranch, fetchBranch, push } from "../../src/github/branches.ts";
import { GitHub } from "../../src/github/client.ts";
import { sha256 } from "../../src/platform/digest.ts";
import { git, tempFolder, writeFiles } from "../support/repo.ts";
import { dummyToken } from "./secrets.ts";
import { installPrograms, setUp } from "./setup.ts";

const RECEIVE = /POST git-receive-pack/;

async function start() {
  const world = await setUp();
  const send = (commit, branch = "oms/a") => push(world.local, world.github, { commit, branch, base: "main" });
  return { ...world, send };
}

test("fetches the default branch afresh, past a stale lock, and moves none of the operator's refs", async () => {
  const { hub, github, checkout, local } = await start();
  const refs = () => git(checkout, "for-each-ref", "refs/heads", "refs/remotes", "refs/tags");
  const before = refs();
  hub.git("tag", "v1", hub.commit("release/next", { "a.txt": "a" }));
  hub.git("symbolic-ref", "HEAD", "refs/heads/release/next");
  expect(await defaultBranch(local, github)).toBe("release/next");
  expect(await fetchBranch(local, github, "release/next")).toBe(
    git(checkout, "for-each-ref", "--format=%(objectname)", "refs/oms"),
  );

  writeFiles(checkout, { [`.git/refs/oms/fetched/${sha256("release/next").slice(0, 16)}.lock`]: "" });
  hub.commit("release/next", { "a.txt": "b" });
  expect(git(checkout, "show", `${await fetchBranch(local, github, "release/next")}:a.txt`)).toBe("b");
  expect(await fetchBranch(local, github, "next")).toBeNull();
  expect(refs()).toBe(before);
  expect(existsSync(join(checkout, ".git/FETCH_HEAD"))).toBe(false);
});

test("pushes one branch and no tag, whatever the operator's configuration, and stores no token", async () => {
  const { hub, checkout, commit, send } = await start();
  const store = join(tempFolder(), "credentials");
  git(checkout, "config", "credential.helper", `store --file ${store}`);
  git(checkout, "config", "remote.origin.mirror", "true");
  git(checkout, "config", "push.followTags", "true");
  const first = commit({ "add.js": "a + b\n" });
  git(checkout, "tag", "-a", "-m", "Tag", "v1");
  expect(await send(first)).toEqual({ state: "pushed" });
  expect(await send(first)).toEqual({ state: "already_there" });
  expect(hub.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main\nrefs/heads/oms/a");
  expect(hub.head("oms/a")).toBe(first);
  expect(git(checkout, "for-each-ref", "refs/remotes")).toBe("");
  expect(existsSync(store)).toBe(false);
  await expect(send(first, "main")).rejects.toThrow(/Broken invariant/);
  await expect(send(`+${first}`)).rejects.toThrow(/Broken invariant/);
});

test("keeps a person's commits, even one that lands during the push", async () => {
  const { hub, checkout, commit, send } = await start();
  const first = commit({ "add.js": "a + b\n" });
  await send(first);
  const theirs = hub.commit("oms/a", { "theirs.txt": dummyToken() });
  expect(await send(first)).toEqual({ state: "already_there" });
  expect(await send(commit({ "ours.txt": "1" }))).toEqual({ state: "moved", head: theirs });

  git(checkout, "merge", "-q", "--no-edit", theirs);
  hub.fault("none", { on: RECEIVE, before: () => hub.commit("oms/a", { "late.txt": "" }) });
  expect(await send(git(checkout, "rev-parse", "HEAD"))).toEqual({ state: "moved", head: hub.head("oms/a") });
  git(checkout, "merge", "-q", "--no-edit", hub.head("oms/a"));
  expect(await send(git(checkout, "rev-parse", "HEAD"))).toEqual({ state: "pushed" });
  expect(hub.git("ls-tree", "--name-only", "oms/a")).toBe("add.js\nlate.txt\nours.txt\ntheirs.txt");
});

test("sends nothing when any commit that GitHub lacks holds a secret, the operator's own included", async () => {
  const { hub, commit, send } = await start();
  commit({ ".env": dummyToken() });
  const result = await send(commit({ ".env": "" }));
  expect(result).toMatchObject({
    state: "secrets",
    findings: expect.arrayContaining([expect.objectContaining({ where: ".env" })]),
  });
  expect(hub.requests.filter(({ route }) => route.includes("receive-pack"))).toEqual([]);
});

test("tells a rejection, an outage, a lost reply, no access and a revoked token apart", async () => {
  const { hub, commit, send } = await start();
  const change = commit({ "add.js": "a + b\n" });
  hub.rejectPushes("GH013: Commits must have verified signatures");
  expect(await send(change)).toEqual({ state: "rejected", said: expect.stringContaining("verified signatures") });
  // GitHub's own failures come as rejections too: desktop/desktop/issues/16398.
  hub.rejectPushes("fatal error in commit_refs");
  await expect(send(change)).rejects.toMatchObject({ kind: "outage" });
  hub.rejectPushes(null);
  hub.fault("outage", { on: RECEIVE });
  await expect(send(change)).rejects.toMatchObject({ kind: "outage" });
  hub.fault("lost_reply", { on: RECEIVE });
  expect(await send(change)).toEqual({ state: "already_there" });
  hub.addUser("operator", "read");
  await expect(send(change, "oms/b")).rejects.toMatchObject({ kind: "refused" });
  hub.revokeToken();
  await expect(send(change, "oms/b")).rejects.toMatchObject({ kind: "login" });
});

test("SSH is told to fail where it would prompt, and its refusal asks for a login", async () => {
  const { hub, github, checkout, local } = await start();
  vi.stubEnv("GIT_SSH_COMMAND", "ssh");
  installPrograms({
    ssh: '#!/bin/sh\necho "$SSH_ASKPASS_REQUIRE $SSH_ASKPASS: Permission denied (publickey)." >&2\nexit 255\n',
  });
  git(checkout, "remote", "set-url", "origin", "git@127.0.0.1:owner/repo.git");
  await expect(defaultBranch(local, new GitHub(github.remote, hub.token))).rejects.toMatchObject({
    kind: "login",
    message: expect.stringMatching(/force false: Permission denied[\s\S]*ssh-add/),
  });
});
