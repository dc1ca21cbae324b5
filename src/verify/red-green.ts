import type { Verification } from "../campaign/verification.ts";
import { failureId, keyOf } from "../ecosystems/census.ts";
import type { Tree } from "../workspace/tree.ts";
import { type CheckRun, runChecks } from "./checks.ts";
import type { Context } from "./context.ts";
import { dependenciesOf } from "./dependencies/cache.ts";
import { SetupFailure } from "./dependencies/install.ts";
import type { Seal } from "./seal/seal.ts";

type Runs = Record<"base" | "sealed" | "candidate", readonly CheckRun[]>;

/** Runs the candidate's new tests on the base's source. One that does not even load there is red. */
export async function redGreen(
  context: Context,
  base: Tree,
  seal: Seal,
  runs: Runs,
): Promise<Verification["redGreen"]> {
  if (!seal.proof) return null;
  const keysIn = (list: readonly CheckRun[], check: string, status?: string): Set<string> =>
    new Set(
      list
        .find(({ name }) => name === check)
        ?.census?.tests.filter((test) => !status || test.status === status)
        .map(keyOf),
    );
  const changed = new Set(seal.changes.map(({ path }) => path));
  const fresh = runs.candidate.flatMap(({ name: check, census }) => {
    const [old, sealed] = [keysIn(runs.base, check), keysIn(runs.sealed, check)];
    // An old test that did not load on the base is in the sealed run, from a file that the candidate left alone.
    const isNew = (test: Parameters<typeof keyOf>[0]): boolean =>
      !old.has(keyOf(test)) &&
      (!sealed.has(keyOf(test)) || (changed.has(test.file) && !seal.withheld.includes(test.file)));
    return (census?.tests ?? [])
      .filter((test) => test.status === "passed" && isNew(test))
      .map((test) => ({ check, test }));
  });
  if (fresh.length === 0) return null;
  try {
    const dependencies = await dependenciesOf(context, seal.proof, base);
    const proof = await runChecks(context, "new tests on the base", seal.proof, dependencies, fresh.at(-1)?.check);
    const passed = new Map(proof.map(({ name }) => [name, keysIn(proof, name, "passed")]));
    const idsOf = (green: boolean): string[] =>
      fresh
        .filter(({ check, test }) => Boolean(passed.get(check)?.has(keyOf(test))) === green)
        .map(({ check, test }) => failureId(check, test));
    return { red: idsOf(false), green: idsOf(true) };
  } catch (error) {
    if (!(error instanceof SetupFailure)) throw error;
    context.notes.add("The new tests were not run on the base's source, because setup failed there.");
    return null;
  }
}
