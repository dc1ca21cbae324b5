import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../../../src/platform/package.ts";

/** The exit status of a process that asks its own server, which does `handle`. A deadlock gives 9. */
async function exitWith(handle) {
  const script = `
require(${JSON.stringify(packagePath("config/verify/warm/deadlock.cjs"))}).watchForDeadlock(() => true, () => process.exit(9));
const server = require("node:http").createServer((request, response) => { ${handle} }).listen(0);
fetch("http://localhost:" + server.address().port).then((answer) => answer.text()).then(() => process.exit(0));`;
  return (await execa(process.execPath, ["-e", script], { reject: false })).exitCode;
}

test("a request that nothing will answer is a deadlock, and one that waits for a timer or a child is not", async () => {
  const handlers = [
    "",
    "setTimeout(() => response.end(), 8000);",
    'require("node:child_process").exec("sleep 8", () => response.end());',
  ];
  expect(await Promise.all(handlers.map(exitWith))).toEqual([9, 0, 0]);
});
