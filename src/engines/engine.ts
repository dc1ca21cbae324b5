import type { z } from "zod";
import type { Report } from "../campaign/answers.ts";
import type { Cause, Tokens } from "../campaign/job/events.ts";
import type { Model } from "../config/config.ts";
import type { HealthCheck } from "../platform/health-check.ts";
import type { Tool } from "./tools.ts";

/** What a model's own tools may touch. All else is hidden, but the system's folders. */
export interface Confinement {
  worktree: string;
  /** The worktree's own, to be read and not written. */
  gitDir: string;
  scratch: string;
  readPaths: string[];
  /** For the commands that the model runs, PATH included. */
  env: Record<string, string>;
  domains: readonly string[];
}

export interface Listener {
  onSession(session: string): void;
  onAction(action: string, tokens: Tokens | null): void;
  onDialog(screen: string): void;
  /** The subscription's allowance is gone until then. Going on would be refused, or billed. */
  onAllowanceUsed(until: number, message: string): void;
}

/** One role's exchange with one CLI, held in the pane of the process that calls. */
export interface Conversation extends Listener {
  model: Model;
  instructions: string;
  /** The first message. It is OMS's own text, so it can hold no command or file reference of anyone else's. */
  opening: string;
  /** The conversation to go on with, if it can be found. */
  session: string | null;
  /** Private to this job and out of the model's reach. It outlasts a restart. */
  controlFolder: string;
  /** The operator's checkout, which the model must not see. */
  checkout: string;
  confinement: Confinement;
  /** Throws what a worker must mend before its report of done is taken. */
  vetReport?(report: Report): Promise<void>;
  pane: { screen(): Promise<string>; press(key: string): Promise<void> };
}

/** `consult` and `work` end the CLI before they return, and throw an `Interruption` when it gave no result. */
export interface Engine {
  /** A read-only conversation that ends in one valid answer. */
  consult<Answer>(
    conversation: Conversation,
    assignment: string,
    schema: z.ZodType<Answer>,
    tools: readonly Tool[],
  ): Promise<Answer>;
  work(conversation: Conversation, tools: readonly Tool[]): Promise<Report>;
  /** Offline: is the CLI recent, logged in to a subscription, and willing to take our settings? */
  examine(scratch: string): Promise<HealthCheck[]>;
  /** The operator's own instruction file for this CLI. */
  personalInstructions(): string;
}

export class Interruption extends Error {
  constructor(
    readonly reason: Cause,
    message: string,
  ) {
    super(message);
  }
}

/** A reset time that is missing or past still parks for a while, so that a refusal is never retried in a spin. */
export function parkUntil(resetsAtSeconds: number | null | undefined): number {
  const resetsAtMs = (resetsAtSeconds ?? 0) * 1000;
  return resetsAtMs > Date.now() ? resetsAtMs : Date.now() + (resetsAtSeconds ? 60_000 : 15 * 60_000);
}
