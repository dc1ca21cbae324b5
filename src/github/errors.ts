import { z } from "zod";
import { messageOf, OmsError } from "../platform/errors.ts";
import { redact } from "../platform/redact.ts";
import { oneLine } from "../platform/text.ts";

const DEFAULT_LIMIT_WAIT_MS = 60_000;
const MAX_LIMIT_WAIT_MS = 61 * 60_000;

/** `login` and `refused` need the operator. `rate_limit` passes at `untilMs`, and an `outage` in its own time. */
export type GitHubErrorKind = "login" | "rate_limit" | "outage" | "refused";

export class GitHubError extends OmsError {
  /** The HTTP status, when there was a reply. */
  readonly status: number | null;
  /** On this machine's clock. Set for `rate_limit` alone. */
  readonly untilMs: number | null;

  constructor(
    readonly kind: GitHubErrorKind,
    problem: string,
    fix: string,
    details: { status?: number; untilMs?: number } = {},
  ) {
    super(problem, fix);
    this.status = details.status ?? null;
    this.untilMs = details.untilMs ?? null;
  }
}

const failureSchema = z.object({
  response: z.object({ status: z.number(), headers: z.record(z.string(), z.string()), data: z.unknown() }),
});
const complaintSchema = z.object({
  message: z.string().optional(),
  errors: z.array(z.union([z.string(), z.record(z.string(), z.unknown())])).default([]),
});

export function loginError(host: string, problem: string): GitHubError {
  const fix = `Run: gh auth login --hostname ${host}. If the token comes from a variable, replace it and start oms again.`;
  return new GitHubError("login", problem, fix);
}

export function outageError(host: string, reason: string): GitHubError {
  return new GitHubError("outage", `${host} is not answering properly: ${reason}`, "Check the network, or wait.");
}

/** Classes whatever Octokit threw. The result keeps no reference to the request, whose headers hold the token. */
export function classify(error: unknown, host: string, token: string): GitHubError {
  const clean = (text: string): string => oneLine(redact(text, [token]), 500);
  const response = failureSchema.safeParse(error).data?.response;
  if (!response) return outageError(host, clean(messageOf(error)));
  const { status, headers, data } = response;
  const said = clean(complaintOf(data) || `HTTP ${status}`);
  if (status === 401) return loginError(host, `${host} does not accept the token: ${said}`);
  if (status >= 500 || status === 408) return outageError(host, said);

  const exhausted = headers["x-ratelimit-remaining"] === "0";
  // GraphQL reports its limit with status 200.
  const mayBeLimit = status === 403 || status === 200;
  // A limit on how fast content is created comes as a failed validation.
  const isTooQuick = /submitted too quickly/i.test(said);
  if (
    status === 429 ||
    isTooQuick ||
    (mayBeLimit && (exhausted || "retry-after" in headers || /rate limit/i.test(said)))
  ) {
    const untilMs = Date.now() + Math.min(limitWaitMs(headers, exhausted), MAX_LIMIT_WAIT_MS);
    const fix = `Wait until ${new Date(untilMs).toISOString()}.`;
    return new GitHubError("rate_limit", `${host} is limiting requests: ${said}`, fix, { status, untilMs });
  }
  if (status === 200 && /something went wrong|timeout/i.test(said)) return outageError(host, said);
  return new GitHubError("refused", `${host} refused a request: ${said}`, fixFor(status, headers), { status });
}

function fixFor(status: number, headers: Record<string, string>): string {
  if (status === 422) return "Fix what GitHub reports.";
  const needed = status === 403 && headers["x-accepted-github-permissions"];
  if (needed) return `Give the token the permission ${oneLine(needed, 200)} for this repository.`;
  return "Check that the repository exists, and that the token can write to its contents, issues and pull requests.";
}

function complaintOf(data: unknown): string {
  const { message, errors = [] } = complaintSchema.safeParse(data).data ?? {};
  const details = errors.map((one) => (typeof one === "string" ? one : (one.message ?? `${one.field} ${one.code}`)));
  return [message, ...details].filter(Boolean).join(": ");
}

function limitWaitMs(headers: Record<string, string>, exhausted: boolean): number {
  const retryAfterMs = Number(headers["retry-after"]) * 1000;
  if (retryAfterMs > 0) return retryAfterMs;
  // Measured against GitHub's own date, since this machine's clock may be wrong.
  const resetMs = Number(headers["x-ratelimit-reset"]) * 1000 - (Date.parse(headers.date ?? "") || Date.now());
  return exhausted && resetMs >= 0 ? resetMs + 1000 : backoffMs(Date.now());
}

let lastBackoff = { endsAt: Number.NEGATIVE_INFINITY, waitMs: 0 };

/** GitHub asks for growing waits while a limit that names no end persists, and may ban a client that keeps trying. */
export function backoffMs(now: number): number {
  if (now < lastBackoff.endsAt) return lastBackoff.waitMs;
  const isRepeat = now < lastBackoff.endsAt + 5 * DEFAULT_LIMIT_WAIT_MS;
  const waitMs = isRepeat ? Math.min(2 * lastBackoff.waitMs, MAX_LIMIT_WAIT_MS) : DEFAULT_LIMIT_WAIT_MS;
  lastBackoff = { endsAt: now + waitMs, waitMs };
  return waitMs;
}

/** Null when GitHub says that the thing does not exist, or no longer does. */
export async function unlessMissing<Value>(request: Promise<Value>): Promise<Value | null> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof GitHubError && (error.status === 404 || error.status === 410)) return null;
    throw error;
  }
}

/** Null when the token may not read the thing. GitHub says that with a 404 as well as with a 403. */
export function unlessForbidden<Value>(request: Promise<Value>): Promise<Value | null> {
  return unlessMissing(request).catch((error) => {
    if (error instanceof GitHubError && error.kind === "refused" && error.status === 403) return null;
    throw error;
  });
}
