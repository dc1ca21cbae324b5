// At a usage limit Claude opens a menu that holds every prompt. Paid usage is among its choices, in no fixed place.
import { setTimeout as sleep } from "node:timers/promises";
import { waitFor } from "../../platform/watch.ts";
import type { Terminal } from "../../tmux/tmux.ts";
import { choose, readMenu } from "../menu.ts";

const WAIT_FOR_RESET = /^Stop(?: and wait\b|$)/;
const PATIENCE = { timeoutMs: 10_000, everyMs: 250 };
/** Claude drops a key that comes as it opens a dialog, and adds some choices a moment later. */
const SETTLE_MS = 700;

/** A limit is reported several times over, and the keys of two tries would move each other's cursor. */
let latest = Promise.resolve(true);
let isQueued = false;

/** Chooses to wait for the reset. False when a menu stays open, which is then the operator's to answer. */
export function closeLimitMenu(pane: Terminal): Promise<boolean> {
  if (isQueued) return latest;
  isQueued = true;
  const start = (): Promise<boolean> => {
    isQueued = false;
    return chooseToWait(pane);
  };
  latest = latest.then(start, start);
  return latest;
}

async function chooseToWait(pane: Terminal): Promise<boolean> {
  const isOpen = async (): Promise<boolean> => readMenu(await pane.screen()) !== null;
  if (!(await waitFor(isOpen, PATIENCE))) return true;
  await sleep(SETTLE_MS);
  if (!(await choose(pane, WAIT_FOR_RESET))) return !(await isOpen());
  return (await waitFor(async () => !(await isOpen()), PATIENCE)) ?? false;
}
