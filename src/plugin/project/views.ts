// Readable copies of the journal, in the formats of oh-my-snow 0.4. No gate is ever decided from them.

import { existsSync, readdirSync, rmSync } from "node:fs";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import { guidance } from "../content.ts";
import type { GuardView } from "../guard/guard.ts";
import { describeNext } from "../guide.ts";
import type { Host } from "../hosts/host.ts";
import { NOTE_FOLDERS, STOPPING_FILE, statePath } from "../places.ts";
import { describeVerification, isVerificationPending, prdSummary } from "../session/describe.ts";
import { progressSchema } from "../session/formats.ts";
import { openQuestions } from "../session/next.ts";
import { awaitsApproval, planCode } from "../session/plan.ts";
import { GIVEN_CHECK, type Handoff, ledgerKey, type Session, type State } from "../session/state.ts";

export const VIEW_FILES = [
  "state.json",
  "verification-ledger.json",
  "verification-state.json",
  "prd.json",
  "progress.txt",
  "handoff.json",
] as const;

/** Git sees only what the user may want to commit. */
const IGNORE_RULES = `${["/*", ...NOTE_FOLDERS.map((name) => `!/${name}/`), "!/verify.cmd"].join("\n")}\n`;

const json = (value: unknown): string | null => (value ? `${JSON.stringify(value, null, 2)}\n` : null);
const progressOf = (session: Session): object =>
  Object.fromEntries(progressSchema.keyof().options.map((name) => [name, session[name]]));

function stateView(session: Session): object {
  const verification = session.checkRun && { ...session.checkRun, report: undefined, question: undefined };
  return {
    ...progressOf(session),
    tree: session.tree,
    verificationPending: isVerificationPending(session),
    verification,
  };
}

function reviewView({ review, ledger, rejections }: Session): object | null {
  if (!review) return null;
  const { witnessed, reviewer, ...request } = review;
  const { resolvedAt = null, reviewerAgentId = null, reviewerFeedback = null } = ledger[ledgerKey(review)] ?? {};
  const attempts = rejections.filter(({ key }) => key === ledgerKey(review)).length;
  const approvedBy = witnessed.map(({ agent }) => agent);
  return {
    ...request,
    attempts,
    maxAttempts: defaults.maxRejections,
    resolvedAt,
    reviewerAgentId,
    reviewerFeedback,
    approvedBy,
  };
}

function handoffView({ session, createdAt, gitAnchor, stuck }: Handoff): object {
  return {
    version: 1,
    reason: stuck ? "stuck" : "hard_ceiling",
    stuck,
    ...progressOf(session),
    createdAt,
    ledger: { version: 1, entries: session.ledger },
    prd: session.prd,
    prdSummary: session.prd && prdSummary(session.prd),
    verifyNote: `Verification: ${describeVerification(session)}`,
    gitAnchor,
  };
}

/** The model's own check command is left out, because the guard allows checks in any stage and that one could edit files. */
function guardView(host: Host, session: Session): GuardView {
  const { stage, seal, strayed, updatedAt, conversation } = session;
  const checks = seal?.plan.checks.filter(({ name }) => name !== GIVEN_CHECK).map(({ run }) => run) ?? [];
  const codes = [
    ...openQuestions(session).map(({ code }) => code),
    ...(awaitsApproval(session) ? [planCode(session)] : []),
  ];
  return { stage, checks, strayed, updatedAt, conversation, codes, way: describeNext(host, session) };
}

/** Stopping is no way round a plan that the user has not approved, so its guard stays until the turn ends. */
function guardAfterStop(host: Host, stopped: State["stopped"]): GuardView | null {
  if (!stopped?.awaitedApproval || stopped.turnEnded) return null;
  return { stage: "planning", checks: [], updatedAt: stopped.at, way: guidance(host, "stopped-unapproved") };
}

/** Writes only what differs, so that it can run after every call and repair what a crash left behind. */
export function writeViews(root: string, host: Host, { session, handoff, store, stopped }: State): void {
  const stored = existsSync(statePath(root, "store")) ? readdirSync(statePath(root, "store")) : [];
  const views: Record<string, string | null> = {
    ".gitignore": IGNORE_RULES,
    "guard.json": json(session ? guardView(host, session) : guardAfterStop(host, stopped)),
    // With no session the hooks load nothing, unless this file says that a turn's end is awaited.
    [STOPPING_FILE]: stopped && !stopped.turnEnded ? "" : null,
    "state.json": json(session && stateView(session)),
    "verification-ledger.json": json(session && { version: 1, entries: session.ledger }),
    "verification-state.json": json(session && reviewView(session)),
    "prd.json": json(session?.prd),
    "progress.txt": session?.progress ?? null,
    "handoff.json": json(handoff && handoffView(handoff)),
    ...Object.fromEntries(stored.filter((file) => /^[\w-]+\.json$/.test(file)).map((file) => [`store/${file}`, null])),
    ...Object.fromEntries(store.map(({ mode, json }) => [`store/${mode}.json`, json])),
  };
  for (const [name, content] of Object.entries(views)) {
    const path = statePath(root, name);
    if (content === null) rmSync(path, { force: true });
    else if (readIfPresent(path) !== content) writeAtomic(path, content);
  }
}
