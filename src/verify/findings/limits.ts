// What a pass does not show.

import { keyOf } from "../../ecosystems/census.ts";
import { collect } from "../../ecosystems/registry.ts";
import type { Context } from "../context.ts";
import type { Expectations, Trial } from "../gather/trial.ts";
import { kindOf } from "../planning/check-kind.ts";

export function noteLimits(context: Context, trials: readonly Trial[], expectations: Expectations): void {
  const runs = trials.at(-1)?.runs ?? [];
  for (const { label, runs: own } of trials) {
    if (own.some(({ isReused }) => isReused))
      context.notes.add(
        `The ${label} run was reused: OMS had run the same checks on the same files, in the same surroundings.`,
      );
  }
  for (const run of runs) {
    const { name, census } = run;
    const isTests = context.plan.checks.some((check) => check.name === name && kindOf(check) === "test");
    if (isTests && collect((ecosystem) => ecosystem.census?.replayed).some((sign) => sign.test(run.log)))
      context.caveat(`The check ${name} replayed results from a task runner's cache, so some tests may not have run.`);
    if (!census?.tests.length) {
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
