import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { execa } from "execa";
import { parseJson } from "../platform/text.ts";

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
