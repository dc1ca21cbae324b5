// When a test process ends, a canary in it makes assertions that must fail, and lists those that did not.
import { join } from "node:path";
import { entriesOf, readPlainFile } from "../../platform/folders.ts";
import { oneLine } from "../../platform/text.ts";
import type { Failure } from "../findings/failure.ts";

const MAX_NAMED = 5;

type Run = { name: string; switchedOff: readonly string[] };

/** The assertions that let a falsehood pass, from the `.canary` files in a check's reports folder. */
export function readCanaries(folder: string): string[] {
  const lines = entriesOf(folder)
    .filter(({ name }) => name.endsWith(".canary"))
    .flatMap(({ name }) => readPlainFile(join(folder, name), 1024 * 1024)?.split("\n") ?? []);
  return [...new Set(lines.filter(Boolean).map((line) => oneLine(line, 100)))].sort();
}

/** A suite that stubs an assertion on the base may go on doing so. */
export function canaryFailures(runs: readonly Run[], baseRuns: readonly Run[]): Failure[] {
  const usual = new Set(baseRuns.flatMap(({ switchedOff }) => switchedOff));
  return runs.flatMap(({ name, switchedOff }): Failure[] => {
    const fresh = switchedOff.filter((assertion) => !usual.has(assertion));
    if (fresh.length === 0) return [];
    const text = `the check ${name} ran with assertions switched off, which the base does not do: ${fresh.slice(0, MAX_NAMED).join(", ")} accepted what is false`;
    return [{ check: name, id: name, kind: "census", text, regression: false }];
  });
}
