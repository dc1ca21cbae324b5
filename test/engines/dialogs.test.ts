import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { watchForDialogs } from "../../src/engines/dialogs.ts";

const RESTRICTED = "› 1. Open restricted\n  2. Back\n  enter continue · esc back";
const UPGRADE = "› 1. Try the new model\n  2. Keep this one\n  enter confirm · esc back";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

/** Each key moves on to the next screen, and the last screen stays. */
async function watch(...screens) {
  const seen = { keys: [], shown: [] };
  const pane = {
    screen: async () => screens[Math.min(seen.keys.length, screens.length - 1)],
    press: async (key) => void seen.keys.push(key),
  };
  const stop = watchForDialogs({ pane, onDialog: (screen) => seen.shown.push(screen) }, /\bOpen restricted\b/);
  await vi.advanceTimersByTimeAsync(60_000);
  stop();
  return seen;
}

test("the known dialog is answered once, and the one after it is shown and left alone", async () => {
  expect(await watch(RESTRICTED, UPGRADE)).toEqual({ keys: ["Enter"], shown: [UPGRADE] });
});

test("a key that the CLI dropped is pressed again", async () => {
  expect(await watch(RESTRICTED, RESTRICTED, "Working")).toEqual({ keys: ["Enter", "Enter"], shown: [] });
});

test("a known dialog that takes no key goes to the operator", async () => {
  expect(await watch(RESTRICTED)).toEqual({ keys: ["Enter", "Enter", "Enter"], shown: [RESTRICTED] });
});
