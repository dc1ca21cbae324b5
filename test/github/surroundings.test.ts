import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { push } from "../../src/github/branches.ts";
import { connect, GitHub } from "../../src/github/client.ts";
import { openDraft, openPulls } from "../../src/github/drafts.ts";
import { chooseRemote } from "../../src/github/fork.ts";
import { checkDelivery } from "../../src/github/preflight.ts";
import { walk } from "../../src/platform/folders.ts";
import { git, tempFolder } from "../support/repo.ts";
import { poller, READY, REPORT, setUp, useEnvironment } from "./setup.ts";

const QUEUE = { queue: true, sharedQueue: false };

test("from a fork, the queue and the pull request are upstream, and the branch is on the fork", async () => {
  const { hub, checkout, local, commit } = await setUp();
  hub.addUser("operator", "read");
  await expect(chooseRemote(local, QUEUE)).rejects.toThrow(/cannot push.*fork/s);
  const fork = hub.addFork();
  git(checkout, "remote", "set-url", "origin", fork.cloneUrl);
  await expect(chooseRemote(local, { ...QUEUE, sharedQueue: true })).rejects.toThrow("shared_queue");
  hub.addUser("maintainer");
  hub.addUser("stranger", "read");
  for (const labelledBy of ["maintainer", "stranger"]) hub.addIssue({ ...READY, by: labelledBy, labelledBy });

  const github = await connect(await chooseRemote(local, QUEUE), { paced: false });
  expect(await checkDelivery(local, github, { branch: "oms/1", commit: hub.head("main"), signs: false })).toEqual([]);
  expect((await poller(hub, github)()).said).toEqual(["admitted 1", "refused 2"]);
  const request = { commit: commit({ "add.js": "a + b\n" }), branch: "oms/1", base: "main", report: REPORT };
  expect(await push(local, github, request)).toEqual({ state: "pushed" });
  expect([fork.head("oms/1"), hub.head("oms/1")]).toEqual([request.commit, null]);
  const pull = await openDraft(github, request);
  expect(await openDraft(github, request)).toEqual(pull);
  expect(await openPulls(github)).toMatchObject([{ number: pull.number, branch: "oms/1", issue: 1 }]);
});

test("a fork with issues is its own project, until a remote names its parent, unless gh was told otherwise", async () => {
  const { hub, checkout, local } = await setUp();
  git(checkout, "remote", "set-url", "origin", hub.addFork({ hasIssues: true }).cloneUrl);
  const owners = async () => {
    const { owner, fork } = await chooseRemote(local, QUEUE);
    return [owner, fork?.owner];
  };
  expect(await owners()).toEqual(["operator", undefined]);
  git(checkout, "remote", "add", "upstream", hub.cloneUrl);
  expect(await owners()).toEqual(["owner", "operator"]);
  git(checkout, "config", "remote.origin.gh-resolved", "base");
  expect(await owners()).toEqual(["operator", undefined]);
});

test("LFS files are uploaded before the push, which does not happen without them", async () => {
  const { hub, github, checkout, local, commit } = await setUp();
  const store = tempFolder();
  git(checkout, "lfs", "install", "--local");
  git(checkout, "config", "lfs.url", `file://${store}/server.git`);
  const files = { ".gitattributes": "*.bin filter=lfs -text\n", "a.bin": "picture" };
  const request = { commit: commit(files), branch: "oms/1", base: "main" };
  await expect(push(local, github, request)).rejects.toThrow("Git LFS could not upload");
  expect(hub.head("oms/1")).toBeNull();
  git(store, "init", "-q", "--bare", "server.git");
  expect(await push(local, github, request)).toEqual({ state: "pushed" });
  const [oid] = git(checkout, "lfs", "ls-files", "--long").split(" ");
  expect(walk(join(store, "server.git/lfs/objects"), () => true).join()).toContain(oid);
});

test("API requests go through HTTPS_PROXY, unless NO_PROXY names the host", async () => {
  const seen = [];
  // It stands for the proxy and for the host, and refuses as either.
  const server = createServer()
    .on("connect", ({ url, headers }, socket) => {
      seen.push(`${url} ${atob(headers["proxy-authorization"].split(" ")[1])}`);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    })
    .on("clientError", (_, socket) => {
      seen.push("direct");
      socket.destroy();
    })
    .listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const host = `127.0.0.1:${server.address().port}`;
  const remote = { name: "origin", url: "", host, owner: "o", repo: "r", apiUrl: `https://${host}/api/v3` };
  const ways = async () => {
    await expect(new GitHub(remote, "t", { paced: false }).get("repository", {}, z.unknown())).rejects.toThrow(host);
    return [...new Set(seen.splice(0))];
  };
  useEnvironment({ HTTPS_PROXY: `me:pw@${host}`, https_proxy: undefined, no_proxy: undefined, NO_PROXY: undefined });
  expect(await ways()).toEqual([`${host} me:pw`]);
  vi.stubEnv("NO_PROXY", "127.0.0.1");
  expect(await ways()).toEqual(["direct"]);
  vi.stubEnv("HTTPS_PROXY", `socks5://${host}`);
  expect(() => new GitHub(remote, "t")).toThrow("HTTPS_PROXY is not the address of an HTTP proxy");
});

test.each([
  ["contents=write", /refused Git/],
  ["pull_requests=write", /permission pull_requests=write/],
  ["repo", /token can write/],
])("a token without %s is refused before work starts, though its user is an admin", async (permission, words) => {
  const { hub, local } = await setUp();
  const remote = await chooseRemote(local, QUEUE);
  const request = { branch: "oms/1", commit: hub.head("main"), signs: false };
  const before = hub.git("for-each-ref");
  expect(await checkDelivery(local, await connect(remote, { paced: false }), request)).toEqual([]);
  hub.withheld.add(permission);
  await expect(checkDelivery(local, await connect(remote, { paced: false }), request)).rejects.toThrow(words);
  expect([hub.git("for-each-ref"), hub.pulls()]).toEqual([before, []]);
  const heads = hub.requests.flatMap(({ route, body }) => (/^POST .*pulls$/.test(route) ? [body.head] : []));
  expect([...new Set(heads)]).toEqual(["oms/1"]);
});

test("the rules for OMS's branches are read before work starts", async () => {
  const { hub, github, local } = await setUp();
  const check = (signs) => checkDelivery(local, github, { branch: "oms/1", commit: hub.head("main"), signs });
  const parameters = { operator: "starts_with", pattern: "fix: " };
  const signatures = { on: /./, type: "required_signatures" };
  hub.rules.push({ on: /^main$/, type: "creation" }, signatures, {
    on: /./,
    type: "commit_message_pattern",
    parameters,
  });
  await expect(check(false)).rejects.toThrow(/signed commits[\s\S]*commit.gpgsign/);
  expect(await check(true)).toEqual([{ ...parameters, negate: false }]);
  signatures.bypass = "always";
  expect(await check(false)).toHaveLength(1);
  const name = { on: /./, type: "branch_name_pattern", parameters: { operator: "regex", pattern: "^(feat|fix)/" } };
  hub.rules.push(name);
  await expect(check(true)).rejects.toThrow(/branch's name must match the pattern/);
  name.parameters.pattern = "issue-\\d+$";
  expect(await check(true)).toHaveLength(1);
  const checks = { required_status_checks: [{ context: "ci" }], strict_required_status_checks_policy: false };
  hub.rules.push({ on: /./, type: "required_status_checks", parameters: checks });
  await expect(check(true)).rejects.toThrow(/does not let this account create/);
  checks.do_not_enforce_on_create = true;
  expect(await check(true)).toHaveLength(1);
  hub.rules.push({ on: /^oms/, type: "creation" });
  await expect(check(true)).rejects.toThrow(/does not let this account create/);
  // A private repository on the free plan has no rules, and says so with a 403.
  hub.fault("reply", { on: /rules/, reply: { status: 403, body: { message: "Upgrade to GitHub Pro" } } });
  expect(await check(false)).toEqual([]);
});
