import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { makeRepo } from "../support/repo.ts";
import { folderOf, QUICK, rig } from "./rig.ts";
import { approvalIn, BROKEN_ADD } from "./support.ts";

const testOf = (name, body) => `import assert from "node:assert";
import { readFileSync } from "node:fs";
import test from "node:test";
test("${name}", () => ${body});
`;

test("a project that needs its .env and has a red test says so at the start, and finishes with proof", async () => {
  const oms = rig(
    makeRepo({
      ...BROKEN_ADD,
      ".gitignore": ".env\n",
      "env.test.js": testOf("is set up", 'assert.match(readFileSync(".env", "utf8"), /API_KEY/)'),
      "old.test.js": testOf("knows leap seconds", "assert.fail()"),
    }),
  );
  oms.write({ ".env": "API_KEY=dummy-for-tests\n" });
  const start = await oms.call("start", { goal: "Make add() add" });
  expect(start).toContain('"copy": [".env"]');
  expect(await oms.stop(`Please send ${approvalIn(start)}`)).toBeNull();
  expect(await oms.user("oms approve 000000")).toContain("nothing was allowed");
  await oms.user(`**${approvalIn(start).toUpperCase()}**.`);
  await oms.call("add-task", { description: "Fix the sign" });
  expect(await oms.stage("executing")).toContain(
    "waived:\n- test: adds\n- test: knows leap seconds\nThose that the goal",
  );

  const refusal = await oms.toReview({ "add.js": "export const add = (a, b) => a + b;\n" });
  expect(refusal).toMatch(/waived:\n- test: knows leap seconds\n.*Next: Decide whether the goal covers/s);
  await oms.user(approvalIn(refusal));
  // The waiver covers that test alone.
  await oms.toReview({ "add.js": "export const add = (a, b) => a * b;\n" });
  await expect(oms.request("code-quality")).rejects.toThrow('"test: adds" (add.test.js) failed');

  await oms.toReview({ "add.js": "export const add = (a, b) => a + b;\n" });
  await oms.request("code-quality");
  const evidence = /stay red.*knows leap seconds\nProven: 1 test went from red to green/s;
  expect(await oms.prd("get-pending-verification")).toMatch(evidence);
  expect(await oms.finish()).toMatch(evidence);
  expect(readFileSync(join(oms.root, ".oms.json"), "utf8")).toBe(BROKEN_ADD[".oms.json"]);
});

test("an untracked file gets nothing of the user's until they send the code, which then holds for the clone", async () => {
  const oms = rig(makeRepo({ "answer.txt": "42\n", ".gitignore": ".env\n.oms.json\n" }));
  vi.stubEnv("SHOP_TOKEN", "dummy-for-tests");
  const checks = [{ name: "test", run: 'test -n "$SHOP_TOKEN" && test -f .env' }];
  oms.write({
    ".oms.json": JSON.stringify({ setup: null, checks, pass_env: ["SHOP_TOKEN"] }),
    ".worktreeinclude": ".env\n",
    ".env": "KEY=dummy-for-tests\n",
  });
  const start = await oms.call("start", { goal: "Answer" });
  const shown = await oms.stop(`Please send ${approvalIn(start)}`);
  for (const text of [start, shown])
    for (const wish of [/- .*SHOP_TOKEN.*, for .*checks/, /- .*\.env.*, for /]) expect(text).toMatch(wish);

  await oms.user("No");
  expect(await oms.stage("executing")).toMatch(/already failed.*Not allowed so far/s);
  await oms.user(approvalIn(start));
  expect(await oms.stage("executing")).toContain("The checks pass");
  await oms.call("stop");
  expect(await oms.call("start", { goal: "Answer" })).toContain("The checks pass");
});

test("a set-up that fails offline asks, and the loop goes on once other settings are approved", async () => {
  const checks = [{ name: "test", run: "sh test/check.sh" }];
  const setup = "echo getaddrinfo EAI_AGAIN; exit 1";
  const oms = rig(folderOf({ ...QUICK, ".oms.json": JSON.stringify({ setup, checks }) }));
  const asks = /cannot run.*EAI_AGAIN.*\[awaiting user\]/s;
  expect(await oms.call("start", { goal: "Answer" })).toMatch(asks);
  await oms.call("add-task", { description: "Write 42" });
  await oms.stage("executing");
  await oms.toReview();
  expect(await oms.stop()).toMatch(asks);
  expect(oms.state().stage).toBe("verifying");

  await oms.stage("executing");
  oms.write({ ".oms.json": "{" });
  expect(await oms.stop()).toMatch(/cannot run.*\.oms\.json/s);
  oms.write({ ".oms.json": JSON.stringify({ setup: null, checks }) });
  await oms.user(approvalIn(await oms.stop()));
  await oms.toReview({});
  expect(await oms.finish()).toContain("The session is done");
});

test("a call that arrives while the baseline is being taken waits for the same run", async () => {
  // Each run of the check reports here, and is held until its socket is ended.
  const runs = [];
  const server = createServer((socket) => socket.once("data", () => server.emit("run", socket)));
  server.on("run", (socket) => runs.push(socket));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const { port } = server.address();
  const checks = [{ name: "test", run: `bash -c 'exec 3<> /dev/tcp/127.0.0.1/${port}; echo >&3; cat <&3'` }];
  const oms = rig(folderOf({ ".oms.json": JSON.stringify({ setup: null, checks, forward_ports: [port] }) }));
  await oms.user(approvalIn(await oms.call("start", { goal: "Answer" })));
  const start = oms.stop();
  await once(server, "run");
  const executing = oms.stage("executing");
  await vi.waitFor(() => expect(oms.state().stage).toBe("executing"), 60_000);
  server.on("run", (socket) => socket.end());
  for (const socket of runs) socket.end();
  expect(await Promise.all([start, executing])).toEqual(Array(2).fill(expect.stringContaining("The checks pass")));
  expect(runs).toHaveLength(1);
});
