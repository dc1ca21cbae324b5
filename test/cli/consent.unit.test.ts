import { expect, test } from "vitest";
import { isCommand } from "../../src/conductor/consent.ts";

test("a yes, a no or a retry is never taken for the command that runs the tests", () => {
  expect(["yes", "No, thanks", "retry", "", "node --test"].map(isCommand)).toEqual([false, false, false, null, true]);
});
