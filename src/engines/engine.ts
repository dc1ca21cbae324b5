import type { z } from "zod";
import type { Cause, Tokens } from "../campaign/job/events.ts";
import type { Report } from "../campaign/replies.ts";
import type { Model } from "../config/config.ts";
import type { HealthCheck } from "../platform/health-check.ts";
import type { Terminal } from "../tmux/tmux.ts";
import type { Tool } from "./tools.ts";

/** What a model's own tools may touch. All else is hidden, but the system's folders. */
export interface Confinement {
  worktree: string;
  /** The worktree's own, to be read and not written. */
  gitDir: string;
  scratch: string;
  readPaths: string[];
  /** Unreadable, although they lie inside those. */
  hiddenPaths?: string[];
  /** Folders at the worktree's root that stand in for links. What was written in one would be lost. */
  standIns?: string[];
  /** For the commands that the model runs, PATH included. */
  env: Record<string, string>;
  /** Variables that the repository's files decide. They must reach no process outside the sandbox. */
  projectEnv?: Record<string, string>;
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
  /** Throws what a worker must fix before its report of done is taken. */
  vetReport?(report: Report): Promise<void>;
  /** False once the temp folder has been removed, even if it was made again. */
  hasScratch(): boolean;
  pane: Terminal;
  /** How long a CLI may be idle, and how often a wait on a command is reported. */
  patience: { idleMs: number; progressMs: number };
}

export interface Examination {
  /** The ids of the models that its roles use. */
  models: readonly string[];
  /** Also try what is too slow for every start. */
  thorough: boolean;
}

/**
 * `consult` and `work` put the assignment in the model's first request, and allow none after its result. They end the CLI
 * before they return, and throw an `Interruption` when it gave no result.
 */
export interface Engine {
  /** A read-only conversation that ends in one valid answer. */
  consult<Answer>(
    conversation: Conversation,
    assignment: string,
    schema: z.ZodType<Answer>,
    tools: readonly Tool[],
  ): Promise<Answer>;
  work(conversation: Conversation, assignment: string, tools: readonly Tool[]): Promise<Report>;
  /** Folders at a worktree's root that must not be links, or a worker's sandbox cannot start. */
  realFolders: readonly string[];
  /** Offline: is the CLI recent, logged in to a subscription, and able to run with our settings? */
  examine(scratch: string, options: Examination): Promise<HealthCheck[]>;
  /** The models that the CLI offers this account, in its own order. No model is called. */
  listModels(controlFolder: string): Promise<string[]>;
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

/** The provider no longer has the model, or not for this account. */
export class ModelRefused extends Interruption {
  constructor(message: string) {
    super("refused", message);
  }
}

const NO_SUCH_MODEL =
  /\bmodel(?:_not_found|\b[^\n]{0,120}?\b(?:not supported|not found|does not exist|may not exist|no longer|deprecated|retired))|\b(?:unsupported|unknown|invalid) model\b/i;

/** For a request that the provider called wrong. The same request would be refused again, so it is not retried. */
export function refusal(message: string): Interruption {
  return NO_SUCH_MODEL.test(message) ? new ModelRefused(message) : new Interruption("refused", message);
}

/** A reset time that is missing or past still parks for a while, so that a refusal is never retried in a spin. */
export function parkUntil(resetsAtSeconds: number | null | undefined): number {
  const resetsAtMs = (resetsAtSeconds ?? 0) * 1000;
  return resetsAtMs > Date.now() ? resetsAtMs : Date.now() + (resetsAtSeconds ? 60_000 : 15 * 60_000);
}
