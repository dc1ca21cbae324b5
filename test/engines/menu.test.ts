import { expect, test, vi } from "vitest";
import { closeLimitMenu } from "../../src/engines/claude/limit-menu.ts";

const [WAIT, PAID, UPGRADE] = ["Stop and wait for limit to reset", "Switch to usage credits", "Upgrade your plan"];

/** A menu as Claude draws it. `onKey` may change it, or return false to drop the key. */
function menuOf(labels, { cursor = 0, onKey = () => true, below = "" } = {}) {
  const menu = { labels, cursor, keys: [], chosen: null };
  menu.screen = async () => {
    const options = menu.labels.map((label, at) => `  ${at === menu.cursor ? "❯ " : ""}${at + 1}. ${label}`);
    const lines = ["1. A list in the conversation", "What do you want to do?", ...options];
    return menu.chosen ? "❯" : `${lines.join("\n")}\n  enter to confirm · esc to cancel${below}`;
  };
  menu.press = async (key) => {
    menu.keys.push(key);
    if (onKey(menu) === false) return;
    if (key === "Enter") menu.chosen = menu.labels[menu.cursor];
    else menu.cursor += key === "Down" ? 1 : -1;
  };
  return menu;
}

vi.mock("node:timers/promises", () => ({ setTimeout: async (ms) => void vi.advanceTimersByTime(ms) }));
vi.useFakeTimers();

test.each([
  [[WAIT, PAID, UPGRADE], 0],
  [[PAID, UPGRADE, WAIT], 0],
  [[PAID, WAIT, UPGRADE], 2],
  [[PAID, "Stop"], 0],
])("of %j, with the cursor at %i, waiting is chosen", async (labels, cursor) => {
  const menu = menuOf(labels, { cursor });
  expect(await closeLimitMenu(menu)).toBe(true);
  expect(menu.chosen).toMatch(/^Stop/);
});

test("a limit that is reported again and again moves the cursor once", async () => {
  const again = [];
  const menu = menuOf([UPGRADE, WAIT, PAID], {
    onKey: () => again.length < 3 && void again.push(closeLimitMenu(menu)),
  });
  await Promise.all([closeLimitMenu(menu), closeLimitMenu(menu)]);
  await Promise.all(again);
  expect(menu).toMatchObject({ keys: ["Down", "Enter"], chosen: WAIT });
});

test("a menu that is not known, or is only quoted, gets no key", async () => {
  const unknown = menuOf([PAID, "Stop the limit by paying"]);
  const quoted = menuOf([WAIT, PAID], { below: "\n────\n❯ a draft\n────\n  don't ask on" });
  expect([await closeLimitMenu(unknown), await closeLimitMenu(quoted)]).toEqual([false, true]);
  expect([...unknown.keys, ...quoted.keys]).toEqual([]);
});

test.each([
  ["drops a key", () => false],
  ["changes its order", (menu) => Object.assign(menu, { labels: [UPGRADE, PAID, WAIT] })],
])("a menu that %s is left to the operator", async (_, onKey) => {
  const menu = menuOf([PAID, WAIT], { onKey });
  expect(await closeLimitMenu(menu)).toBe(false);
  expect(menu.keys).toEqual(["Down"]);
});
