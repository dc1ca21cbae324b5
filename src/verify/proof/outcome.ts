// What a round of tests says about the code that it ran on.
import { type CheckedTest, idOf, type KnownRun, type Round, testsOf } from "./runner.ts";

export type Reaction =
  | { kind: "green" }
  /** `by` is empty when no single test is known to have failed, as after a crash. */
  | { kind: "noticed"; by: CheckedTest[] }
  | { kind: "hung" }
  /** The tests did not get to run: a compiler or a linter refused the code. */
  | { kind: "refused" };

/** `usual` are the candidate's own runs. What fails there too says nothing. */
export function reactionOf(round: Round, usual: readonly KnownRun[], rejected: readonly RegExp[] = []): Reaction {
  if (round.buildFailed) return { kind: "refused" };
  const failing = new Set(
    testsOf(usual)
      .filter(({ status }) => status === "failed")
      .map(idOf),
  );
  const failed = testsOf(round.runs).filter((test) => test.status === "failed" && !failing.has(idOf(test)));
  const named = failed.filter(({ name }) => name);
  if (named.length > 0) return { kind: "noticed", by: named };
  if (round.runs.some(({ ended }) => ended)) return { kind: "hung" };
  let hasRun = false;
  for (const { name, exit, output, census } of round.runs) {
    const own = usual.find((run) => run.name === name);
    const hasPassed = census?.tests.some(({ status }) => status === "passed") ?? false;
    if (exit !== 0 && own?.exit === 0 && rejected.some((pattern) => pattern.test(output))) return { kind: "refused" };
    if (failed.some(({ check }) => check === name) || (census?.cutShort && !own?.census?.cutShort))
      return { kind: "noticed", by: failed };
    // Where tests are counted, the exit status adds nothing: it may be a linter's, or a coverage threshold's.
    if (own?.census?.tests.length && !hasPassed) return { kind: "refused" };
    if (!own?.census?.tests.length && exit !== 0 && own?.exit === 0) return { kind: "noticed", by: [] };
    // A runner that stopped early, as it did without the mutant, has not shown that the tests miss it.
    hasRun ||= hasPassed || (exit === 0 && !census?.cutShort);
  }
  return { kind: hasRun ? "green" : "refused" };
}
