import type { Tree } from "../workspace/tree.ts";
import type { Context } from "./context.ts";
import { dependenciesOf } from "./dependencies/cache.ts";
import { SetupFailure } from "./dependencies/install.ts";
import { boundedLog, excerptOf } from "./logs.ts";
import type { Baseline, CheckResult } from "./results.ts";
import { Workbench } from "./workbench.ts";

export async function baseline(
  context: Context,
  tree: Tree,
  base = tree,
  run: CheckResult["run"] = "base",
): Promise<Baseline> {
  const result: Baseline = { commit: tree.commit, checks: [], failures: [], excerpt: "", cannotStart: null };
  try {
    await Workbench.during(context, tree, await dependenciesOf(context, tree, base), async (bench) => {
      for (const check of context.plan.checks) {
        const { exit, durationMs, output } = await bench.run(check.run, check);
        const log = context.redact(boundedLog(output));
        result.checks.push({
          name: check.name,
          run,
          ok: exit === 0,
          exit,
          durationMs,
          counts: null,
          log: context.saveEvidence(log),
        });
        if (exit === 0 || context.plan.knownFailures.includes(check.name)) continue;
        result.failures.push(check.name);
        result.excerpt += excerptOf(log);
      }
    });
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    result.cannotStart = error.message;
  }
  return result;
}
