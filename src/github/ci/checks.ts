// What CI has shown for a pull request so far, and which of its failures a worker could fix.
import { sha256 } from "../../platform/digest.ts";
import { clip, oneLine, printable } from "../../platform/text.ts";
import type { ReplyCache } from "../cache.ts";
import type { GitHub } from "../client.ts";
import { GitHubError } from "../errors.ts";
import type { Feedback, PullFact } from "../facts.ts";
import { type Check, type CheckState, readResults, stateOf } from "./results.ts";

const MAX_FAILURES = 10;
const MAX_NAMED = 3;
const MAX_LOG_CHARS = 8000;
const GIST_CHARS = 3000;
const NO_LOG = "The log could not be read.";
const LOG_WINDOW_BYTES = 256 * 1024;

type Group = CheckState | "inherited" | "expected";

/** In the order in which the summary tells them. */
const WORDS: Record<Group, string> = {
  failed: "failed",
  inherited: "failing on the base too",
  approval: "awaiting approval",
  running: "running",
  expected: "required but not started",
  unstarted: "not started by GitHub",
  cancelled: "cancelled",
  passed: "passed",
  skipped: "skipped",
};

export async function readChecks(
  github: GitHub,
  { head, base, required }: { head: string; base: string; required: readonly string[] },
  cache: ReplyCache,
): Promise<Pick<PullFact, "checks" | "pendingChecks" | "summary"> & { failures: Feedback[] }> {
  const { checks, unreadable } = await readResults(github, head, cache);
  const isRed = (check: Check): boolean => stateOf(check) === "failed";
  const redOnBase = checks.some(isRed) ? (await readResults(github, base, cache)).checks.filter(isRed) : [];
  const groupOf = (check: Check): Group =>
    isRed(check) && redOnBase.some(({ source, name }) => source === check.source && name === check.name)
      ? "inherited"
      : stateOf(check);
  // A required check may have reported in a list that the token cannot read, and must not be waited for then.
  const expected = unreadable.length > 0 ? [] : required.filter((name) => !checks.some((one) => one.name === name));
  const names = (group: Group): string[] =>
    group === "expected" ? expected : checks.filter((check) => groupOf(check) === group).map(({ name }) => name);

  const failures: Feedback[] = [];
  for (const check of checks.filter((one) => groupOf(one) === "failed").slice(0, MAX_FAILURES))
    failures.push(await feedbackOn(github, check, head, cache));
  const pendingChecks = names("running").length + names("approval").length + expected.length;
  const found = { pendingChecks, failures, summary: summarise(names, unreadable) };
  if (checks.some(isRed)) return { checks: "failed", ...found };
  if (pendingChecks > 0) return { checks: "pending", ...found };
  if (unreadable.length + names("cancelled").length + names("unstarted").length > 0)
    return { checks: "unclear", ...found };
  return { checks: checks.length > 0 ? "passed" : "none", ...found };
}

function summarise(namesIn: (group: Group) => string[], unreadable: readonly string[]): string {
  const parts = Object.entries(WORDS).flatMap(([group, words]) => {
    const names = namesIn(group as Group);
    const named = names.slice(0, MAX_NAMED).map((name) => oneLine(name, 60));
    const list = ` (${named.join(", ")}${names.length > MAX_NAMED ? ", …" : ""})`;
    return names.length === 0
      ? []
      : [`${names.length} ${words}${group === "passed" || group === "skipped" ? "" : list}`];
  });
  const blind = unreadable.length > 0 ? `; the token cannot read ${unreadable.join(", ")}` : "";
  return (parts.join(", ") || "no results") + blind;
}

async function feedbackOn(github: GitHub, check: Check, head: string, cache: ReplyCache): Promise<Feedback> {
  const { id, source, name, result, said, url, jobId } = check;
  const log = jobId === null ? "" : await cache.once(id, () => readLog(github, jobId));
  const text = [clip(github.redact(printable(said)), MAX_LOG_CHARS), log].filter(Boolean).join("\n\n");
  // A check that repeats its words on another commit has the same complaint. Without words, each commit's is new.
  const words = jobId === null ? said : gistOf(log);
  const subject = `check-${sha256(JSON.stringify([source, name, words || head])).slice(0, 16)}`;
  return { id, subject, kind: "check", title: `${oneLine(name, 200)}: ${result}`, place: null, text, url };
}

/** The end of a log, less the times, counts and ids that differ in every run. */
function gistOf(log: string): string {
  return log.startsWith(NO_LOG) ? "" : log.replace(/\w+/g, (word) => (/\d/.test(word) ? "" : word)).slice(-GIST_CHARS);
}

async function readLog(github: GitHub, jobId: number): Promise<string> {
  try {
    const log = printable(await github.jobLogTail(jobId, LOG_WINDOW_BYTES)).replace(/^\d{4}-[\dT:.-]+Z /gm, "");
    // What follows the last error is the runner's clean-up, which can be longer than the part worth reading.
    const lastError = log.lastIndexOf("##[error]");
    const end = lastError < 0 ? -1 : log.indexOf("\n", lastError);
    return github.redact(end < 0 ? log : log.slice(0, end)).slice(-MAX_LOG_CHARS);
  } catch (error) {
    // Logs expire, and live on another host that a firewall may block. The failure is still a fact.
    if (!(error instanceof GitHubError) || error.kind === "login" || error.kind === "rate_limit") throw error;
    return `${NO_LOG} ${error.problem}`;
  }
}
