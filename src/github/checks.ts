import { z } from "zod";
import { clip, oneLine, printable } from "../platform/text.ts";
import type { ReplyCache } from "./cache.ts";
import type { GitHub } from "./client.ts";
import { GitHubError } from "./errors.ts";
import type { Feedback, PullFact } from "./facts.ts";

const MAX_FAILURES = 10;
const MAX_LOG_CHARS = 8000;
const LOG_WINDOW_BYTES = 256 * 1024;

const PASSED = ["success", "neutral", "skipped"];
/** The rest count as pending. A run that was cancelled, or awaits approval, says nothing about the code. */
const FAILED = ["failure", "error", "timed_out", "startup_failure"];

interface Check {
  id: string;
  name: string;
  result: string;
  said: string;
  url: string;
  /** Only GitHub Actions has logs that the API serves. */
  jobId: number | null;
}

const runSchema = z
  .object({
    id: z.number(),
    name: z.string(),
    conclusion: z.string().nullable(),
    html_url: z.string().nullable(),
    app: z.object({ slug: z.string().optional() }).nullable(),
    output: z.object({ title: z.string().nullish(), summary: z.string().nullish(), text: z.string().nullish() }),
  })
  .transform(({ id, name, conclusion, html_url, app, output }): Check => {
    const result = conclusion ?? "pending";
    const said = FAILED.includes(result) ? [output.title, output.summary, output.text].filter(Boolean).join("\n") : "";
    const jobId = app?.slug === "github-actions" ? id : null;
    return { id: `check-${id}`, name, result, said, url: html_url ?? "", jobId };
  });

const statusSchema = z
  .object({
    id: z.number(),
    context: z.string(),
    state: z.string(),
    description: z.string().nullable(),
    target_url: z.string().nullable(),
  })
  .transform(({ id, context, state, description, target_url }): Check => {
    const url = target_url ?? "";
    return { id: `status-${id}`, name: context, result: state, said: description ?? "", url, jobId: null };
  });

const runsSchema = z.object({ check_runs: z.array(runSchema) }).transform((page) => page.check_runs);
// The combined `state` is no use: it is "pending" when there are no statuses at all.
const statusesSchema = z.object({ statuses: z.array(statusSchema) }).transform((page) => page.statuses);

/** A fine-grained token cannot read check runs, and that must not fail every poll. */
function noneIfForbidden(error: unknown): [] {
  if (error instanceof GitHubError && error.kind === "refused" && error.status === 403) return [];
  throw error;
}

export async function readChecks(
  github: GitHub,
  ref: string,
  cache: ReplyCache,
): Promise<Pick<PullFact, "checks" | "pendingChecks"> & { failures: Feedback[] }> {
  const all = [
    ...(await github.list("checkRuns", { ref }, runsSchema, cache).catch(noneIfForbidden)),
    ...(await github.list("statuses", { ref }, statusesSchema, cache)),
  ];
  const failed = all.filter(({ result }) => FAILED.includes(result));
  const pendingChecks = all.filter(({ result }) => !PASSED.includes(result)).length - failed.length;
  const failures: Feedback[] = [];
  for (const { id, name, result, said, url, jobId } of failed.slice(0, MAX_FAILURES)) {
    const log = jobId === null ? "" : await cache.once(id, () => readLog(github, jobId));
    const text = [clip(github.redact(printable(said)), MAX_LOG_CHARS), log].filter(Boolean).join("\n\n");
    failures.push({ id, kind: "check", title: `${oneLine(name, 200)}: ${result}`, text, url });
  }
  if (failed.length > 0) return { checks: "failed", pendingChecks, failures };
  if (pendingChecks > 0) return { checks: "pending", pendingChecks, failures };
  return { checks: all.length > 0 ? "passed" : "none", pendingChecks, failures };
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
    return `The log could not be read. ${error.problem}`;
  }
}
