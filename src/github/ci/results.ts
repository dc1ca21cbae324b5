// What has run on one commit. GitHub keeps it in three lists, and none of them is complete alone.
import { z } from "zod";
import type { ReplyCache } from "../cache.ts";
import type { GitHub } from "../client.ts";
import { unlessForbidden } from "../errors.ts";

/** A failed job of a large matrix cancels all the others, so only those that ran longest are asked why. */
const MAX_CANCELLATIONS_READ = 10;
/** An unpaid bill, or no runner. The code was never tried. */
const NEVER_STARTED = /job was not (started|acquired)|while awaiting a runner/i;
const TIMED_OUT = /exceeded the maximum execution time/i;

export type CheckState = "failed" | "approval" | "running" | "unstarted" | "cancelled" | "passed" | "skipped";

export interface Check {
  id: string;
  name: string;
  /** The workflow or app that it belongs to, since two of them may use one name. */
  source: string;
  /** GitHub's own word: the conclusion, or the status until there is one. `explainEndings` may put a truer one. */
  result: string;
  said: string;
  url: string;
  /** Only GitHub Actions has logs that the API serves. */
  jobId: number | null;
  tookMs: number;
}

export function stateOf({ result }: Pick<Check, "result">): CheckState {
  if (["failure", "error", "timed_out", "startup_failure"].includes(result)) return "failed";
  if (["action_required", "waiting"].includes(result)) return "approval";
  if (["pending", "queued", "requested", "in_progress"].includes(result)) return "running";
  if (["success", "neutral"].includes(result)) return "passed";
  return result === "skipped" || result === "unstarted" ? result : "cancelled";
}

const common = {
  id: z.number(),
  name: z.string().nullish(),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
  html_url: z.string().nullable(),
};
const workflowRunSchema = z.object({
  ...common,
  workflow_id: z.number(),
  event: z.string(),
  run_attempt: z.number().optional(),
  check_suite_id: z.number().optional(),
});
type WorkflowRun = z.infer<typeof workflowRunSchema>;

/** A job of a workflow is a check run, with the same id. */
const jobSchema = z.object({ ...common, started_at: z.string().nullish(), completed_at: z.string().nullish() });
const checkRunSchema = jobSchema.extend({
  check_suite: z.object({ id: z.number() }).nullable(),
  app: z.object({ slug: z.string().optional() }).nullable(),
  output: z
    .object({ title: z.string().nullish(), summary: z.string().nullish(), text: z.string().nullish() })
    .transform(({ title, summary, text }) => [title, summary, text].filter(Boolean).join("\n").slice(0, 16_000)),
});
type CheckRun = z.infer<typeof checkRunSchema>;

const statusSchema = z
  .object({
    id: z.number(),
    context: z.string(),
    state: z.string(),
    description: z.string().nullable(),
    target_url: z.string().nullable(),
  })
  .transform(({ id, context, state, description, target_url }): Check => {
    const details = { said: description ?? "", url: target_url ?? "", jobId: null, tookMs: 0 };
    return { id: `status-${id}`, name: context, source: "", result: state, ...details };
  });

const workflowRunsSchema = z.object({ workflow_runs: z.array(workflowRunSchema) }).transform((it) => it.workflow_runs);
const checkRunsSchema = z.object({ check_runs: z.array(checkRunSchema) }).transform((page) => page.check_runs);
const jobsSchema = z.object({ jobs: z.array(jobSchema) }).transform((page) => page.jobs);
// The combined `state` is no use: it is "pending" when there are no statuses at all.
const statusesSchema = z.object({ statuses: z.array(statusSchema) }).transform((page) => page.statuses);
const annotationsSchema = z.array(z.object({ message: z.string().nullable() }).transform((it) => it.message ?? ""));

/** `unreadable` names the lists that the token may not read. */
export async function readResults(
  github: GitHub,
  ref: string,
  cache: ReplyCache,
): Promise<{ checks: Check[]; unreadable: string[] }> {
  // The runs are read first: if one is then over, its jobs are too.
  const runs = await unlessForbidden(github.list("workflowRuns", { head_sha: ref }, workflowRunsSchema, cache));
  const checkRuns = await unlessForbidden(github.list("checkRuns", { ref }, checkRunsSchema, cache));
  const statuses = await unlessForbidden(github.list("statuses", { ref }, statusesSchema, cache));

  const checks: Check[] = [];
  for (const run of newest(runs ?? [], ({ workflow_id, event }) => `${workflow_id} ${event}`)) {
    const jobs =
      checkRuns?.filter(({ check_suite }) => check_suite?.id === run.check_suite_id) ??
      (await github.list("jobs", { run_id: run.id }, jobsSchema, cache));
    const own = jobs.map((job) => asCheck(job, `workflow-${run.workflow_id}`, job.id));
    await explainEndings(github, own, cache);
    checks.push(...own, ...restOf(run, own));
  }
  const suites = new Set(runs?.map(({ check_suite_id }) => check_suite_id));
  const others = (checkRuns ?? []).filter(({ check_suite }) => !check_suite || !suites.has(check_suite.id));
  const ofApps = newest(others, ({ app, name }) => `${app?.slug} ${name}`).map((one) =>
    asCheck(one, one.app?.slug ?? "", one.app?.slug === "github-actions" ? one.id : null),
  );
  await explainEndings(github, ofApps, cache);
  const lists = { "workflow runs": runs, "check runs": checkRuns, "commit statuses": statuses };
  return {
    checks: [...checks, ...ofApps, ...(statuses ?? [])],
    unreadable: Object.entries(lists).flatMap(([name, list]) => (list ? [] : [name])),
  };
}

/**
 * GitHub drops an older check only within its own suite, and each new run of a workflow makes another suite. A run that
 * was skipped, as when a label started it, says nothing of the code and replaces no other.
 */
function newest<Item extends { id: number; conclusion: string | null }>(
  items: readonly Item[],
  keyOf: (item: Item) => string,
): Item[] {
  const hasRun = ({ conclusion }: Item): number => Number(conclusion !== "skipped");
  const ordered = items.toSorted((a, b) => hasRun(a) - hasRun(b) || a.id - b.id);
  return [...new Map(ordered.map((item) => [keyOf(item), item])).values()];
}

function asCheck(run: z.infer<typeof jobSchema> & Partial<CheckRun>, source: string, jobId: number | null): Check {
  return {
    id: `check-${run.id}`,
    name: run.name ?? "A workflow",
    source,
    result: run.conclusion ?? run.status ?? "pending",
    said: run.output ?? "",
    url: run.html_url ?? "",
    jobId,
    tookMs: Date.parse(run.completed_at ?? "") - Date.parse(run.started_at ?? "") || 0,
  };
}

/** The run itself counts as a check when no job shows its state: it has jobs to start, awaits approval or is invalid. */
function restOf(run: WorkflowRun, jobs: readonly Check[]): Check[] {
  const whole = { ...asCheck(run, `workflow-${run.workflow_id}`, null), id: `run-${run.id}-${run.run_attempt}` };
  const states = jobs.map(stateOf);
  const hasCause = states.includes("failed") || states.includes("unstarted");
  const isShown = states.includes(stateOf(whole)) || (run.conclusion !== null && hasCause);
  return isShown || (stateOf(whole) === "passed" && jobs.length > 0) ? [] : [whole];
}

/**
 * A job that passes `timeout-minutes` ends as cancelled, like one that a person stopped. A job that GitHub could not
 * start ends as cancelled or as failed. Only their annotations tell these apart.
 */
async function explainEndings(github: GitHub, checks: Check[], cache: ReplyCache): Promise<void> {
  const explain = async (check: Check): Promise<void> => {
    if (check.jobId === null) return;
    const request = github.list("annotations", { check_run_id: check.jobId }, annotationsSchema, cache);
    const notes = (await unlessForbidden(request)) ?? [];
    const said = notes.find((message) => TIMED_OUT.test(message));
    if (notes.some((message) => NEVER_STARTED.test(message))) check.result = "unstarted";
    else if (said) Object.assign(check, { result: "timed_out", said });
  };
  const shortestFirst = (ending: string): Check[] =>
    checks.filter(({ result, jobId }) => result === ending && jobId !== null).sort((a, b) => a.tookMs - b.tookMs);
  for (const check of shortestFirst("cancelled").slice(-MAX_CANCELLATIONS_READ)) await explain(check);
  for (const check of shortestFirst("failure")) {
    await explain(check);
    // If this one started, so did those that took longer.
    if (check.result !== "unstarted") break;
  }
}
