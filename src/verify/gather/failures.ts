// What failed in a run of the checks, by the ids that waivers use.
import type { Plan } from "../../campaign/verification.ts";
import { aliasesOf, failureId } from "../../ecosystems/census.ts";
import type { CheckRun } from "./checks.ts";

/** The operator's waivers, and the checks that fail on the base where CI would never have noticed. */
export function knownFailuresOf({ knownFailures, checks }: Plan, baseRuns: readonly CheckRun[]): string[] {
  const isRed = (name: string): boolean => baseRuns.some((run) => run.name === name && run.exit !== 0);
  return [...knownFailures, ...checks.flatMap(({ name, isOutsideCi }) => (isOutsideCi && isRed(name) ? name : []))];
}

/** The tests count as well as the exit code, since a script can hide that, as a pipe into `tee` does. */
export function failuresOf({ name, exit, census }: CheckRun, known: readonly string[] = []): string[] {
  if (known.includes(name)) return [];
  const failed = census?.tests.filter(({ status }) => status === "failed") ?? [];
  if (failed.length === 0) return exit === 0 ? [] : [name];
  return failed
    .filter((test) => !aliasesOf(name, test).some((id) => known.includes(id)))
    .map((test) => failureId(name, test));
}
