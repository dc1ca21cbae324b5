import { clip, printable } from "../platform/text.ts";
import type { Conversation } from "./engine.ts";
import { choose } from "./menu.ts";

const POLL_MS = 150;
const SETTLE_MS = 3000;
/** A CLI may drop a key that arrives as it draws a dialog. */
const MAX_PRESSES = 3;
const OFFERS_A_CHOICE = /\b(enter|esc)\b.{0,20}\b(confirm|select|continue|cancel|back|quit|reject)/i;

/**
 * Watches a CLI's start. No hook fires while a dialog holds it, and no model has yet had the chance to draw one.
 * The choice whose label matches `safeChoice` is taken; any other dialog is shown to the operator.
 * Returns the function that ends the watch.
 */
export function watchForDialogs(
  { pane, onDialog }: Pick<Conversation, "pane" | "onDialog">,
  safeChoice?: RegExp,
): () => void {
  let last = { screen: "", since: 0, shown: false };
  let presses = 0;
  let watching = true;
  const look = async (): Promise<void> => {
    const screen = watching ? await pane.screen() : "";
    if (!watching) return;
    if (screen !== last.screen) last = { screen, since: performance.now(), shown: false };
    const settled = performance.now() - last.since >= SETTLE_MS;
    if (presses < MAX_PRESSES && (presses === 0 || settled) && safeChoice?.test(screen)) {
      presses++;
      await choose(pane, safeChoice);
      last.since = performance.now();
    } else if (settled && !last.shown && OFFERS_A_CHOICE.test(screen)) {
      last.shown = true;
      onDialog(clip(printable(screen), 2000));
    }
    setTimeout(look, POLL_MS).unref();
  };
  setTimeout(look, POLL_MS).unref();
  return () => {
    watching = false;
  };
}
