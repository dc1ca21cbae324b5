import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { COMMAND_LIMITS, commandTool } from "../../src/jobs/command-tool.ts";
import { OmsError } from "../../src/platform/errors.ts";
import { ADDER, FIX } from "../support/projects.ts";
import { commitAll, makeRepo } from "../support/repo.ts";
import { open } from "./support.ts";

const callerOf = (run, limits = {}) => {
  const tool = commandTool(run, { ...COMMAND_LIMITS, ...limits });
  return (command) => tool.run({ command });
};

test("a command sees the real base, can run a test of its own, and leaves nothing behind", async () => {
  const { repo, base, verifier, sh } = await open(makeRepo({ ...ADDER, "old/gone.txt": "gone\n" }));
  await sh(`${FIX}; rm -r old`);
  const commit = commitAll(repo);
  const call = callerOf((command, limits) => verifier.run(commit, command, base, { ...limits, showBase: true }), {
    outputChars: 2000,
  });
  const mine = `echo 'require("assert").equal(require("./add.js").add(-1, 1), 0)' > mine.cjs`;
  const tried = await call(
    `git diff oms/base; ${mine}; node mine.cjs && echo green; git restore --source=oms/base add.js; node mine.cjs 2>/dev/null`,
  );
  expect(tried).toMatch(/^-.*a - b.*\n\+.*a \+ b[\s\S]*^-gone\ngreen\n\s*\[exit 1; commands left: 19\]$/m);
  const after = await call("git status --short; git fsck --strict && echo clean; seq 100000");
  expect(after).toMatch(/^clean\n1\n[\s\S]*cut: the output had[\s\S]*100000\n/);
  expect(after.length).toBeLessThan(2200);
  expect(existsSync(join(repo, "mine.cjs"))).toBe(false);
  expect((await verifier.run(commit, "git rev-parse -q --verify oms/base", base)).exit).toBe(1);
});

test("calls made at once share the bounds on their number and time", async () => {
  const given = [];
  const run = async (_, { timeoutSeconds }) => {
    given.push(timeoutSeconds);
    return { exit: null, output: "", durationMs: timeoutSeconds * 1000 };
  };
  const slow = await Promise.all(["a", "b", "c", "d"].map(callerOf(run, { callSeconds: 10, totalSeconds: 25 })));
  expect(given).toEqual([10, 10, 5]);
  expect(slow.at(-1)).toMatch(/^Not run: all 25 seconds/);
  const many = await Promise.all(["a", "b", "c"].map(callerOf(run, { calls: 2 })));
  expect(many.slice(1)).toEqual([expect.stringContaining("left: 0"), expect.stringMatching(/^Not run: all 2 comm/)]);
});

test("a fault of the sandbox is not blamed on the change", async () => {
  const call = callerOf(() => Promise.reject(new OmsError("bwrap did not start.", "Install it.")));
  expect(await call("true")).toMatch(/no fault of the change: bwrap did not start/);
});
