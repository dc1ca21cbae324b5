import type { Brief, Grade, Unseal, UnsealRequest } from "./answers.ts";
import type { Cause, Ending, EngineName, Ground, Issue, JobKind, Question, Rules, Tokens } from "./events.ts";
import type { Remote } from "./remote.ts";
import type { Baseline, Plan, Verification } from "./verification.ts";

export interface State {
  seq: number;
  campaign: Campaign | null;
  /** Wakes are numbered, and a claim covers every wake up to its number. */
  wakes: { sent: number; claimed: number };
  parked: Partial<Record<EngineName, { until: number; message: string }>>;
  /** The operator's rulings on failure ids, which outlast a campaign. */
  waived: string[];
  knownFlakes: string[];
  lastRepair: { at: number; what: string } | null;
  conductor: { session: string; tokens: Tokens } | null;
  /** Cleared when the conductor next gets as far as `advance`. */
  conductorTrouble: (Interrupted & { failures: number }) | null;
}

export const initialState: State = {
  seq: 0,
  campaign: null,
  wakes: { sent: 0, claimed: 0 },
  parked: {},
  waived: [],
  knownFlakes: [],
  lastRepair: null,
  conductor: null,
  conductorTrouble: null,
};

export interface Campaign {
  id: string;
  goal: string;
  words: string;
  base: string;
  leftOut: { files: string[]; count: number };
  branch: string;
  plan: Plan;
  /** Set when the operator has answered about the checks: the plan is read again, with their command if any. */
  replan: { command: string | null } | null;
  rules: Rules;
  startedAt: number;
  deadlineAt: number;
  /** The deadline passed while nobody was attached, so it is a question and not an ending. */
  deadlineMissed: boolean;
  tokenLimit: number | null;
  awaitsPlanApproval: boolean;
  push: "never" | "ask" | "allowed";
  remote: Remote | null;
  target: string | null;
  queue: Queue | null;
  /** Why GitHub cannot be polled until the operator acts. */
  pollTrouble: string[] | null;
  tickets: Ticket[];
  jobs: Job[];
  questions: (Question & { askedSeq: number })[];
  /** Failure ids that the operator would not waive, and approval ids that they accepted. */
  notWaived: string[];
  approved: string[];
  conductorTokens: Tokens;
  end: { ending: Ending; reason: string | null; at: number } | null;
}

export interface Queue {
  label: string;
  emptyPolls: number;
  result: "empty" | "waiting" | "failed";
  notes: string[];
}

export interface Ticket {
  key: string;
  title: string;
  /** A goal or an issue has a branch of its own. A part lands on its goal's. */
  kind: "goal" | "part" | "issue";
  issue: Issue | null;
  after: string[];
  startedAt: number | null;
  base: string | null;
  baseline: Baseline | null;
  brief: Pick<Brief, "lane" | "approach" | "criteria"> | null;
  /** The brief is new since the last attempt. */
  advised: boolean;
  /** Failures on the base that the advisor holds to be no part of this work. */
  unrelated: string[];
  unsealed: Unseal[];
  unsealRequest: UnsealRequest | null;
  rulings: string[];
  /** What the operator has said to this ticket, oldest first. */
  notes: string[];
  attempts: Attempt[];
  /** Where the next attempt stands, when that does not follow from the last. */
  next: { ground: Ground; feedback: string | null } | null;
  /** The verified commit that the branch should hold, and the one that it does. */
  head: string | null;
  branchAt: string | null;
  pull: Pull | null;
  revives: string | null;
  revivedAs: string | null;
  tokens: Partial<Record<JobKind, Tokens>>;
  outcome: { kind: "done" | "blocked" | "dropped"; reason: string | null; at: number } | null;
  tidied: boolean;
  notified: boolean;
}

export interface Pull {
  number: number;
  url: string;
  pushed: string;
  pushedAt: number;
  checks: "pending" | "settled" | "closed";
  /** What no attempt has been given yet. `text` is an evidence digest. */
  feedback: { kind: "check" | "review" | "conflict"; text: string }[];
}

export interface Attempt {
  number: number;
  /** Null for the check of a split goal's combined parts, which has no worker. */
  engine: EngineName | null;
  followUp: boolean;
  ground: Ground;
  feedback: string | null;
  startedAt: number;
  summary: string | null;
  commit: string | null;
  files: string | null;
  verification: Verification | null;
  grade: (Grade & { engine: EngineName }) | null;
  /** Its merge with the parts that landed on `base`, while the operator is asked about it. */
  merged: { base: string; verification: Verification } | null;
  /** Why it failed with no candidate to judge. */
  forfeit: string | null;
  reflection: string | null;
  /** Landed on its goal's branch, or signed and pushed. */
  delivered: boolean;
}

export interface Interrupted {
  cause: Cause;
  message: string;
  at: number;
}

export interface Job {
  id: string;
  kind: JobKind;
  ticket: string;
  engine: EngineName | null;
  requestedAt: number;
  /** Only a worker is ever `finished`: its pane stays until its candidate is graded. */
  status: "waiting" | "bound" | "running" | "finished";
  pane: string | null;
  nonce: string | null;
  session: string | null;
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
