// What the journal adds up to. The fields that oh-my-snow 0.4 kept in its files have the same names here.
import type { Plan } from "../../campaign/verification.ts";

export const STAGES = ["planning", "executing", "verifying", "done"] as const;
export type Stage = (typeof STAGES)[number];

/** In the order in which they are passed. */
export const GATES = ["task-complete", "task-reconcile", "code-quality", "completion"] as const;
export type Gate = (typeof GATES)[number];
export type ReviewScope = "story" | "code-quality" | "completion";
export type Verdict = "approved" | "rejected";

export interface Task {
  id: string;
  description: string;
  completed: boolean;
}

export interface Story {
  id: string;
  title: string;
  acceptanceCriteria: { criterion: string; verified: boolean }[];
  passes: boolean;
  rejected: boolean;
  priority: number;
  createdAt: string;
  updatedAt: string;
}

export interface Prd {
  task: string;
  refined: boolean;
  stories: Story[];
  createdAt: string;
  updatedAt: string;
}

export interface Scorecard {
  pass: boolean;
  summary: string;
  evidence: string[];
  deferred?: { id: string; reason: string }[];
  noTasksReason?: string;
  diffStat?: string;
  testExitCode?: number;
}

export interface LedgerEntry {
  scope: string;
  storyId: string | null;
  status: string;
  requestId: string;
  scorecard: Scorecard | null;
  reviewerAgentId: string | null;
  reviewerFeedback: string | null;
  requestedAt: string;
  resolvedAt: string | null;
  /** The files that were judged. Null for an imported entry, which therefore never counts. */
  tree: string | null;
}

export interface Review {
  requestId: string;
  scope: string;
  storyId: string | null;
  status: string;
  requestedAt: string;
  tree: string | null;
  /** The reviewers whose approval of this request the host's hook has shown, with their reports. */
  witnessed: { agent: string; text: string }[];
  criticTier?: string | null;
}

/** What only the user may allow, since it weakens the checks. */
export interface Consent {
  unsealed: string[];
  approved: string[];
  knownFlakes: string[];
}

export interface CheckRun {
  tree: string;
  passed: boolean;
  sandboxed: boolean;
  /** For a model or a person. */
  report: string;
  /** What the user could allow by typing `code`. */
  question: (Consent & { code: string }) | null;
}

/** The name of the check that the model gave to `start`. */
export const GIVEN_CHECK = "verifyCommand";

/** The files and the checks as they were when the session began. */
export interface Seal {
  commit: string;
  tree: string;
  plan: Plan;
}

export interface Session {
  sessionId: string;
  stage: Stage;
  goal: string;
  verifyCommand: string;
  tasks: Task[];
  turnCount: number;
  stageHistory: { stage: string; timestamp: string }[];
  logs: unknown[];
  snapshots: { key: string; data: unknown; createdAt: string; stage?: Stage; tasks?: Task[] }[];
  createdAt: string;
  updatedAt: string;
  maxIterations: number;
  hardMaxIterations: number;
  gatesRequired: boolean;
  lastGateFailure: Record<string, unknown> | null;
  teamName?: string;

  /** By gate, or by "story:<id>". */
  ledger: Record<string, LedgerEntry>;
  review: Review | null;
  /** Since the user last spoke. */
  rejections: { key: string; tree: string; text: string }[];
  prd: Prd | null;
  progress: string | null;

  /** Null in an imported session until it is first needed. */
  seal: Seal | null;
  /** The files as they were last seen, and as they were when this turn began. */
  tree: string | null;
  turnTree: string | null;
  checkRun: CheckRun | null;
  consent: Consent;

  planApproval: "unneeded" | "awaited" | "heard";
  /** At the hard cap on turns. */
  halted: boolean;
  /** The host process, and the conversation in it, that runs the session. */
  hostPid: number | null;
  conversation: string | null;
}

export interface Handoff {
  createdAt: string;
  session: Session;
  gitAnchor: Record<string, unknown> | null;
}

export interface State {
  /** False until the first event, which takes in whatever files were there. */
  opened: boolean;
  session: Session | null;
  handoff: Handoff | null;
  /** The session whose resumption was last shown. */
  previewed: string | null;
  /** The skills' own state, by mode. A list, since a mode may be called `__proto__`. */
  store: { mode: string; json: string }[];
}

export const ledgerKey = ({ scope, storyId }: { scope: string; storyId: string | null }): string =>
  scope === "story" ? `story:${storyId}` : scope;

export const timestamp = (atMs: number): string => new Date(atMs).toISOString();
