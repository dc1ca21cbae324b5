import type { Check } from "../../campaign/verification.ts";
import type { Context } from "../context.ts";
import type { CheckRun } from "../gather/checks.ts";
import { kindOf } from "../planning/check-kind.ts";

/** Checks that end sooner than this gain too little to risk a second round. */
const MIN_SLOW_MS = 5000;
/** The most of all the checks' time that may be spent twice, in order to fail early. */
const MAX_QUICK_SHARE = 0.1;

const totalMs = (runs: readonly CheckRun[]): number => runs.reduce((sum, { durationMs }) => sum + durationMs, 0);

/** The quick checks at the start of a slow plan. A later one is never taken, since it may need what an earlier one made. */
export function quickChecks({ plan, fresh }: Context, runs: readonly CheckRun[]): Check[] {
  if (fresh || totalMs(runs) < MIN_SLOW_MS) return [];
  const isQuick = (check: Check, index: number): boolean =>
    kindOf(check) !== "test" &&
    runs[index]?.exit === 0 &&
    totalMs(runs.slice(0, index + 1)) <= totalMs(runs) * MAX_QUICK_SHARE;
  const firstSlow = plan.checks.findIndex((check, index) => !isQuick(check, index));
  return plan.checks.slice(0, firstSlow);
}
