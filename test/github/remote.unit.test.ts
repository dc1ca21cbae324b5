import { join } from "node:path";
import { expect, test } from "vitest";
import { findRemote } from "../../src/github/remote.ts";
import { findToken } from "../../src/github/token.ts";
import { Git } from "../../src/workspace/git.ts";
import { git, makeRepo } from "../support/repo.ts";
import { installPrograms, useEnvironment } from "./setup.ts";

// Neither function makes a request, so none of these hosts is contacted.
function start(variables = {}) {
  useEnvironment(variables);
  installPrograms({
    // As gh does, it hands back the Enterprise variable for any host.
    gh: `#!/bin/sh
      [ "$1 $2 $3" = "auth token --hostname" ] || exit 2
      [ -z "$GH_ENTERPRISE_TOKEN" ] || exec echo "$GH_ENTERPRISE_TOKEN"
      case $4 in github.com | git.corp.test) echo "stored-$4" ;; *) exit 1 ;; esac`,
    ssh: '#!/bin/sh\n[ "$3" = work ] && echo "hostname github.com" || echo "hostname $3"',
  });
}

function remoteOf(config) {
  const repo = makeRepo({});
  for (const [key, value] of Object.entries(config)) git(repo, "config", key, value);
  return findRemote(new Git(join(repo, ".git")));
}

test.each([
  ["git@github.com:o/r.js.git", "https://api.github.com"],
  ["ssh://git@ssh.github.com:443/o/r.js", "https://api.github.com"],
  ["git@work:o/r.js.git", "https://api.github.com"],
  ["https://hunter2@GitHub.com/o/r.js/", "https://api.github.com"],
  ["https://acme.ghe.com/o/r.js.git", "https://api.acme.ghe.com"],
  ["ssh://git@git.corp.test:2222/o/r.js.git", "https://git.corp.test/api/v3"],
  ["http://git.corp.test/o/r.js.git", "https://git.corp.test/api/v3"],
  ["https://named.test:8443/o/r.js.git", "https://named.test:8443/api/v3"],
  ["http://127.0.0.1:8123/o/r.js.git", "http://127.0.0.1:8123/api/v3"],
])("%s has its API at %s", async (url, apiUrl) => {
  start({ GH_HOST: "named.test:8443" });
  const remote = await remoteOf({ "remote.origin.url": url });
  expect(remote).toMatchObject({ name: "origin", owner: "o", repo: "r.js", apiUrl });
  expect(JSON.stringify(remote)).not.toContain("hunter2");
});

test.each([
  "git@gitlab.test:o/r.git",
  "https://github.com.other.test/o/r",
  "/srv/o/r.git",
  "../r",
  "https://github.com/o",
])("%s is not on GitHub", async (url) => {
  start({ GH_ENTERPRISE_TOKEN: "server" });
  expect(await remoteOf({ "remote.origin.url": url })).toBeNull();
});

test("prefers origin, falls back to another remote, and sees through insteadOf", async () => {
  start();
  const other = { "remote.a.url": "hub:a/r", "url.git@github.com:.insteadOf": "hub:" };
  expect(await remoteOf({ ...other, "remote.origin.url": "git@github.com:o/r" })).toMatchObject({ owner: "o" });
  expect(await remoteOf({ ...other, "remote.origin.url": "/srv/r" })).toMatchObject({ name: "a", owner: "a" });
  expect(await remoteOf({})).toBeNull();
});

test.each([
  ["github.com", { GH_TOKEN: "cloud", GITHUB_TOKEN: "second" }, "cloud"],
  ["acme.ghe.com", { GITHUB_TOKEN: "second" }, "second"],
  ["github.com", { GH_ENTERPRISE_TOKEN: "server" }, "stored-github.com"],
  ["git.corp.test", { GH_TOKEN: "cloud" }, "stored-git.corp.test"],
  ["git.corp.test", { GH_ENTERPRISE_TOKEN: "server" }, "server"],
  ["named.test", { GH_ENTERPRISE_TOKEN: "server", GH_HOST: "named.test" }, "server"],
  ["127.0.0.1:8123", { GH_TOKEN: "cloud" }, "cloud"],
  ["named.test", { GH_TOKEN: "cloud", GH_HOST: "named.test" }, "login"],
  ["other.test", { GH_TOKEN: "cloud", GH_ENTERPRISE_TOKEN: "server" }, "login"],
  ["github.com", { GH_TOKEN: "two\nlines" }, "login"],
])("the token for %s, given %j, is %s", async (host, variables, expected) => {
  start(variables);
  expect(await findToken(host).catch(({ kind }) => kind)).toBe(expected);
});

test("a gh too old for `gh auth token` still gives its token", async () => {
  useEnvironment();
  installPrograms({
    gh: '#!/bin/sh\n[ "$*" = "config get --host github.com oauth_token" ] && exec echo old-token\necho unknown flag; exit 1',
  });
  expect(await findToken("github.com")).toBe("old-token");
});
