import { join } from "node:path";
import { expect, test } from "vitest";
import { commitAll, git, makeRepo } from "../support/repo.ts";
import { folderOf, QUICK, rig } from "./rig.ts";

const settings = (checks) => ({
  ".oms.json": JSON.stringify({ setup: null, checks: Object.entries(checks).map(([name, run]) => ({ name, run })) }),
});
const manifest = (scripts) => ({ "package.json": JSON.stringify({ name: "a", scripts }) });
const expectsOne = { "a.test.js": "require('node:test')('a', () => require('assert').equal(require('./a'), 1));" };

/** Sends the code that the refused request names, and comes back to the review. */
async function approve(oms) {
  const refusal = await oms.request("code-quality").catch(({ message }) => message);
  await oms.user(/oms approve \w+/.exec(refusal)[0]);
  await oms.toReview({});
}

test("a check that the user approves runs from then on", async () => {
  const oms = rig();
  await oms.toExecuting();
  await oms.toReview({ "answer.txt": "42\n", ...settings({ test: "sh test/check.sh", lint: "test -e tidy" }) });
  await approve(oms);
  await expect(oms.request("code-quality")).rejects.toThrow("the check lint exited with 1");
  await oms.toReview({ tidy: "" });
  expect(await oms.finish()).toContain("passed, sandboxed: sh test/check.sh, test -e tidy");
});

test("a mistyped check can be corrected, once the user has seen the change", async () => {
  const oms = rig(folderOf({ ...QUICK, ...settings({ test: "sh tests/check.sh" }) }));
  await oms.toExecuting();
  await oms.toReview({ "answer.txt": "42\n", ...settings({ test: "sh test/check.sh" }) });
  await approve(oms);
  expect(await oms.finish()).toContain("passed, sandboxed: sh test/check.sh");
});

test("a test suite that the session adds must pass, and needs no approval", async () => {
  const build = "node --check a.js";
  const oms = rig(folderOf({ ...manifest({ build }), "a.js": "module.exports = 0;" }));
  await oms.toExecuting();
  await oms.toReview({ ...manifest({ build, test: "node --test" }), ...expectsOne });
  await expect(oms.request("code-quality")).rejects.toThrow("The check test, which is new in this change, failed");
  await oms.toReview({ "a.js": "module.exports = 1;" });
  expect(await oms.finish()).toContain("passed, sandboxed: npm run build, npm test");
});

test("a command left in verify.cmd does not replace the tests", async () => {
  const left = { ".snow/oms-state/verify.cmd": "node --check a.js" };
  const oms = rig(
    folderOf({ ...manifest({ test: "node --test" }), ...expectsOne, "a.js": "module.exports = 1;", ...left }),
  );
  await oms.toExecuting();
  await oms.toReview({ "a.js": "module.exports = 2;" });
  await expect(oms.request("code-quality")).rejects.toThrow("FAILED, sandboxed: npm test, node --check a.js");
});

test("an edit inside a submodule keeps the session from done, even after both reviews", async () => {
  const top = makeRepo(QUICK);
  git(top, "-c", "protocol.file.allow=always", "submodule", "-q", "add", makeRepo({ "a.txt": "a" }), "lib");
  commitAll(top);
  const oms = rig(top);
  await oms.toExecuting();
  await oms.toReview();
  await oms.review("code-quality");
  oms.write({ "lib/a.txt": "broken" });
  expect(await oms.review("completion")).toContain("the submodule lib,");
  expect(oms.state().stage).toBe("executing");
  oms.write({ "lib/a.txt": "a" });
  await oms.toReview();
  expect(await oms.finish()).toContain("The session is done");
});

test("a session in a folder of repositories says what it cannot see", async () => {
  const oms = rig(folderOf({ ...QUICK, "api/a.txt": "a" }));
  git(join(oms.root, "api"), "init", "-q");
  expect(await oms.call("start", { goal: "Answer" })).toContain("does not see the files under api/");
});

test("one code settles a changed test, a changed script and changed settings", async () => {
  const oms = rig(folderOf({ ...manifest({ test: "node --test" }), ...expectsOne, "a.js": "module.exports = 1;" }));
  await oms.toExecuting();
  await oms.toReview({
    ...manifest({ test: "node --test a.test.js" }),
    ".oms.json": '{"proof":"off"}',
    "a.test.js": expectsOne["a.test.js"].replace("1)", "2)"),
    "a.js": "module.exports = 2;",
  });
  await approve(oms);
  expect(await oms.finish()).toContain("The session is done");
});

test("settings that change again after the question are not the ones that were approved", async () => {
  const oms = rig();
  await oms.toExecuting();
  oms.write(settings({ test: "sh test/check.sh", lint: "true" }));
  const [words] = /oms approve \w+/.exec(await oms.stop());
  oms.write(settings({ test: "true" }));
  await oms.user(words);
  await oms.toReview({});
  await expect(oms.request("code-quality")).rejects.toThrow("FAILED, sandboxed: sh test/check.sh\n");
});
