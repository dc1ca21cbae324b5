import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { execa } from "execa";
import { clip, parseJson, printable } from "../base/text.ts";
import type { Conversation } from "./engine.ts";

const GRACE_MS = 3000;

export interface CliProcess {
  /** The exit code, or null after a signal. */
  exited: Promise<number | null>;
  /** Asks it to end, so that it saves its conversation, and waits until it has. */
  stop(): Promise<void>;
}

/** Hands this pane's terminal to an interactive CLI. */
export function runInPane(
  program: string,
  args: readonly string[],
  cwd: string,
  env: Record<string, string>,
): CliProcess {
  const child = execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    stdio: "inherit",
    reject: false,
    forceKillAfterDelay: GRACE_MS,
  });
  const exited = child.then((result) => result.exitCode ?? null);
  return {
    exited,
    async stop() {
      child.kill();
      await exited;
    },
  };
}

const DIALOG_POLL_MS = 150;
const DIALOG_SETTLE_MS = 3000;
const OFFERS_A_CHOICE = /\b(enter|esc)\b.{0,20}\b(confirm|select|continue|cancel|back|quit|reject)/i;

/**
 * Watches a CLI's start. No hook fires while a dialog holds it, and no model has yet had the chance to draw one.
 * `known` answers a dialog that it recognises; any other is shown to the operator. Returns the function that ends the watch.
 */
export function watchForDialogs(
  { pane, onDialog }: Conversation,
  known: (screen: string) => Promise<boolean> = async () => false,
): () => void {
  let last = { screen: "", since: 0, shown: false };
  let watching = true;
  const look = async (): Promise<void> => {
    if (!watching) return;
    const screen = await pane.screen();
    if (screen !== last.screen) last = { screen, since: performance.now(), shown: false };
    const settled = performance.now() - last.since >= DIALOG_SETTLE_MS;
    if (watching && !(await known(screen)) && settled && !last.shown && OFFERS_A_CHOICE.test(screen)) {
      last.shown = true;
      onDialog(clip(printable(screen), 2000));
    }
    setTimeout(look, DIALOG_POLL_MS).unref();
  };
  setTimeout(look, DIALOG_POLL_MS).unref();
  return () => {
    watching = false;
  };
}

/** Follows a CLI's own record of a conversation, one JSON value a line. */
export class RecordTail {
  private offset = 0;

  constructor(readonly path: string) {}

  /** The whole lines that were added since the last call. */
  read(): unknown[] {
    let descriptor: number;
    try {
      descriptor = openSync(this.path, "r");
    } catch {
      return [];
    }
    try {
      const added = Buffer.alloc(Math.max(0, fstatSync(descriptor).size - this.offset));
      readSync(descriptor, added, 0, added.length, this.offset);
      const whole = added.subarray(0, added.lastIndexOf("\n") + 1);
      this.offset += whole.length;
      return whole.toString().split("\n").filter(Boolean).map(parseJson);
    } finally {
      closeSync(descriptor);
    }
  }
}
