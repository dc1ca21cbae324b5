// What the journal adds up to. The fields that oh-my-snow 0.4 kept in its files have the same names here.
import type { z } from "zod";
import type { Wish } from "../../campaign/checks/wishes.ts";
import type { Need, Plan } from "../../campaign/verification.ts";
import type { ledgerSchema, Progress, prdSchema, requestSchema, STAGES, scorecardSchema } from "./formats.ts";

export type Stage = (typeof STAGES)[number];

/** In the order in which they are passed. */
export const GATES = ["task-complete", "task-reconcile", "code-quality", "completion"] as const;
export type Gate = (typeof GATES)[number];
export type ReviewScope = "story" | "code-quality" | "completion";
export type Verdict = "approved" | "rejected";

export type Task = Progress["tasks"][number];
export type Prd = z.output<typeof prdSchema>;
export type Story = Prd["stories"][number];
export type Scorecard = z.output<typeof scorecardSchema>;

export interface LedgerEntry extends Omit<z.output<typeof ledgerSchema>["entries"][string], "tree"> {
  /** The files that were judged. Null for an imported entry, which therefore never counts. */
  tree: string | null;
}

export interface Review extends Omit<z.output<typeof requestSchema>, "tree"> {
  tree: string | null;
  /** The reviewers whose approval of this request the host's hook has shown, with their reports. */
  witnessed: { agent: string; text: string }[];
  /** The agent whom OMS proposes. Any of the reviewers may answer. */
  reviewer?: string;
  criticTier?: string | null;
}

/** What only the user may allow, since it weakens the checks. */
export interface Consent {
  unsealed: string[];
  approved: string[];
  knownFlakes: string[];
  /** What the checks may have from this machine. */
  supplied?: Need[];
  /** Failure ids of the baseline that may stay red. */
  waived?: string[];
}

/** What the user could allow by typing `code`. `settings` is the digest of a changed `.oms.json`. */
export type Question = Consent & { code: string; settings?: string; wishes?: Wish[] };

/** A question that comes before the checks run, with the words that show the user what it is about. */
export interface Prerequisite {
  question: Question;
  text: string;
}

/** `listening` ends as soon as the model takes up the work again. `stopped` lasts until the user's next message. */
export type Pause = "listening" | "stopped";

/** How the checks end on the sealed files. */
export interface Baseline {
  failures: string[];
  needs: Need[];
  cannotStart: string | null;
  question: Question | null;
}

export interface CheckRun {
  tree: string;
  passed: boolean;
  sandboxed: boolean;
  /** For a model or a person. */
  report: string;
  question: Question | null;
  /** The checks could not run, which says nothing of the files. */
  blocked?: boolean;
}

/** The name of the check that the model gave to `start`. */
export const GIVEN_CHECK = "verifyCommand";

/** The files and the checks as they were when the session began. */
export interface Seal {
  commit: string;
  tree: string;
  plan: Plan;
  /** The text of the `.oms.json` that the plan was read from. */
  settings?: string;
  /** The last commit's tree, from which reviewers see the change. */
  committed?: string | null;
}

/** The files that checks have made. While the folder is exactly `seen`, it counts as the tree `countsAs`. */
export interface Leftovers {
  paths: string[];
  seen: string;
  countsAs: string;
}

/** An optional field is one that a journal of the first release lacks. */
export interface Session extends Progress {
  stage: Stage;
  snapshots: (Progress["snapshots"][number] & { stage?: Stage; tasks?: Task[] })[];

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
  /** Null until it has been taken under the present plan. */
  baseline?: Baseline | null;
  leftovers?: Leftovers;
  /** A command changed files outside executing, since the stage changed or the user spoke. */
  strayed?: boolean;
  /** The model's own command changed the finished files, so a failure of the checks reopens the session. */
  changedAfterDone?: boolean;
  /** The turn has ended, and nothing has shown the files since. A change that is found now may be the user's. */
  unwatched?: boolean;
  /** The model has run something that can write files. */
  mayHaveWritten?: boolean;
  pause?: Pause | null;
  prerequisites?: Prerequisite[];
  /** What the repository's files have asked for from this machine. Grants are kept outside the project, never here. */
  wishes?: Wish[];
  /** The keys of the questions after which the user has sent a message, whether or not it was a yes. */
  answered?: string[];
  /** The question that the last turn was started to ask, and where the work stood then. */
  prompted?: string;
  /** What followed from a reviewer's report, until a hook can tell the lead. */
  untold?: string | null;

  /** Digests of where the work stood after recent turns, and how many turns in a row ended at one of them. */
  marks?: string[];
  idleTurns?: number;
  /** The host offers its team tools only after the user's next message. */
  awaitsTeamTools?: boolean;
  /** `heard` is found only in older journals, and means the same as `awaited`. */
  planApproval: "unneeded" | "awaited" | "heard";
  /** The code of the plan that the user approved. */
  approvedPlan?: string;
  /** At the hard cap on turns, or stuck. */
  halted: boolean;
  /** The host process, and the conversation in it, that runs the session. */
  hostPid: number | null;
  conversation: string | null;
}

export interface Handoff {
  createdAt: string;
  session: Session;
  gitAnchor: Record<string, unknown> | null;
  /** Why the session made no progress. Left out at the cap on turns. */
  stuck?: string;
}

/** What an unfinished session left behind, so that stopping it and starting again does not seal the model's edits. */
export interface Stopped {
  seal: Seal;
  awaitedApproval: boolean;
  /** The files, `.oms.json` and the last commit, as the model left them. */
  left: { tree: string; settings: string; head: string | null };
  /** Whether the turn in which it was stopped has ended. Until then, every edit is the model's. */
  turnEnded: boolean;
  at: string;
}

export interface State {
  /** False until the first event, which takes in whatever files were there. */
  opened: boolean;
  session: Session | null;
  handoff: Handoff | null;
  stopped?: Stopped | null;
  /** The session whose resumption was last shown. */
  previewed: string | null;
  /** The conversation in which a session that was left has been mentioned. */
  offeredIn?: string | null;
  /** The host's setting that is changed for a team, and what it was before. */
  teamSetting?: { host: string; previous: unknown } | null;
  /** The skills' own state, by mode. A list, since a mode may be called `__proto__`. */
  store: { mode: string; json: string }[];
}

export const ledgerKey = ({ scope, storyId }: { scope: string; storyId: string | null }): string =>
  scope === "story" ? `story:${storyId}` : scope;

export const timestamp = (atMs: number): string => new Date(atMs).toISOString();
