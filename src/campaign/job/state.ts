import type { Cause, EngineName, JobKind, ModelChoice, Tokens } from "./events.ts";

export interface Interrupted {
  cause: Cause;
  message: string;
  at: number;
  /** The last interruption had the same cause, in the same words. */
  isRepeat?: boolean;
  models?: ModelChoice;
}

export interface Job {
  id: string;
  kind: JobKind;
  ticket: string;
  engine: EngineName | null;
  /** Only a worker is ever `finished`: its pane stays until its candidate is graded. */
  status: "waiting" | "bound" | "running" | "finished";
  pane: string | null;
  nonce: string | null;
  session: string | null;
  /** The name of its control folder, when it goes on with an earlier job's conversation. Otherwise that is its id. */
  folder?: string;
  activatedAt: number;
  /** When its model last wrote anything. */
  progressedAt: number;
  last: { seq: number; at: number; action: string };
  tokens: Tokens;
  interruption: Interrupted | null;
  failures: number;
  reminders: number;
  /** The screen of a dialog that holds the job. */
  dialog: string | null;
}

export const NO_TOKENS: Tokens = { input: 0, output: 0 };

export function isLive(job: Job): boolean {
  return job.status === "bound" || job.status === "running";
}
