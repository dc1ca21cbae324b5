// A CLI's numbered menus change their order, and some choices cost money. So a choice is made by its label alone.
import { waitFor } from "../platform/watch.ts";
import type { Terminal } from "../tmux/tmux.ts";

const OPTION = /^\s*([❯›>]\s)?\s*(\d+)\.\s+(\S.*)$/;
const FOOTER = /\benter\b.{0,20}\b(confirm|select|continue)\b/i;
/** A narrow pane wraps the footer. */
const FOOTER_LINES = 2;
const PATIENCE = { timeoutMs: 3000, everyMs: 50 };

export interface Menu {
  labels: string[];
  cursor: number;
}

/** The menu at the foot of a screen. One that is quoted in the conversation has the prompt below it, and is none. */
export function readMenu(screen: string): Menu | null {
  const lines = screen.trimEnd().split("\n");
  if (!FOOTER.test(lines.slice(-FOOTER_LINES).join(" "))) return null;
  const all = lines.map((line) => OPTION.exec(line)).filter((option) => option !== null);
  const options = all.slice(all.findLastIndex(([, , number]) => number === "1"));
  const cursors = options.flatMap(([, cursor], index) => (cursor ? [index] : []));
  const isWhole = options.every(([, , number], index) => Number(number) === index + 1);
  const [cursor] = cursors;
  if (!isWhole || cursor === undefined || cursors.length > 1) return null;
  return { labels: options.map(([, , , label = ""]) => label.trim()), cursor };
}

/**
 * Moves the cursor to the one choice that `label` matches, sees it there, and only then presses Enter. It returns false,
 * having chosen nothing, when there is no such choice or the menu does not answer a key as expected.
 */
export async function choose(pane: Pick<Terminal, "screen" | "press">, label: RegExp): Promise<boolean> {
  const menu = readMenu(await pane.screen());
  const [wanted, ...others] = menu?.labels.flatMap((text, index) => (label.test(text) ? [index] : [])) ?? [];
  if (!menu || wanted === undefined || others.length > 0) return false;
  const shows = async (cursor: number): Promise<boolean> =>
    JSON.stringify(readMenu(await pane.screen())) === JSON.stringify({ labels: menu.labels, cursor });
  // No key is sent twice: one that is only late would take the cursor past the choice, after it was seen there.
  for (let { cursor } = menu; cursor !== wanted; ) {
    await pane.press(cursor < wanted ? "Down" : "Up");
    cursor += Math.sign(wanted - cursor);
    if (!(await waitFor(() => shows(cursor), PATIENCE))) return false;
  }
  if (!(await shows(wanted))) return false;
  await pane.press("Enter");
  return true;
}
