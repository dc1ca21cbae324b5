// Small rules that come straight from GitHub's manual.
import { expect, test } from "vitest";
import { headOf } from "../../src/github/drafts.ts";
import { backoffMs } from "../../src/github/errors.ts";
import { skipsCi } from "../../src/workspace/convention.ts";

test("a limit that names no end is waited out for twice as long each time, until it has stayed away", () => {
  const minutes = [0, 0.5, 1, 3, 7, 60].map((minute) => backoffMs(minute * 60_000) / 60_000);
  expect(minutes).toEqual([1, 1, 2, 4, 8, 1]);
});

test("a fork in the parent's own organisation is named with its owner", () => {
  const remote = { owner: "Org", fork: { owner: "org", repo: "copy" } };
  expect(headOf({ remote }, "oms/1")).toEqual({ head: "org:oms/1", head_repo: "org/copy" });
});

test("a message that would switch CI off is known", () => {
  const messages = ["Fix [Skip CI]", "Fix\n\nskip-checks:true", "Skip ci files in the scan"];
  expect(messages.map(skipsCi)).toEqual([true, true, false]);
});
