// What a pass does not show.
import { keyOf } from "../ecosystems/census.ts";
import type { CheckRun } from "./checks.ts";
import type { Context } from "./context.ts";
import type { Expectations, Trial } from "./trial.ts";

const RUNS_TESTS = /test|\b(specs?|e2e|unit|integration)\b/i;
const RUNS_NO_TESTS = /lint|type|build|compile|format|fmt|style|\b(vet|docs?)\b/i;

export function noteLimits(context: Context, trials: readonly Trial[], expectations: Expectations): void {
  const runs = trials.at(-1)?.runs ?? [];
  const hasCensus = ({ census }: CheckRun): boolean => Boolean(census?.tests.length);
  for (const run of runs) {
    const { name, census } = run;
    if (!hasCensus(run)) {
      const command = context.plan.checks.find((check) => check.name === name)?.run ?? "";
      // A check of unknown purpose is taken for the tests unless another one ran them.
      const isTests =
        RUNS_TESTS.test(name) || (!RUNS_NO_TESTS.test(name) && (RUNS_TESTS.test(command) || !runs.some(hasCensus)));
      const text = `The check ${name} has no census: only its exit status was judged.`;
      if (isTests) context.caveat(text);
      else context.notes.add(text);
    }
    const known = new Set(expectations.runs.find((base) => base.name === name)?.census?.tests.map(keyOf));
    const skipped = census?.tests.filter((test) => test.status === "skipped" && !known.has(keyOf(test))) ?? [];
    if (skipped.length > 0)
      context.notes.add(
        `The check ${name} skipped tests that the base did not report: ${skipped.map((test) => test.name || test.file).join(", ")}`,
      );
  }
}
