// When a test process ends, a canary in it makes assertions that must fail, and lists those that did not.
// It tries only the common assertions. It misses a patch that is undone before the end or that spares the canary's
// values, and it does not run in Vitest's browser mode.
import { join } from "node:path";
import { entriesOf, readPlainFile } from "../../platform/folders.ts";
import { oneLine } from "../../platform/text.ts";

/** The assertions that let a falsehood pass, from the `.canary` files in a check's reports folder. */
export function readCanaries(folder: string): string[] {
  const lines = entriesOf(folder)
    .filter(({ name }) => name.endsWith(".canary"))
    .flatMap(({ name }) => readPlainFile(join(folder, name), 1024 * 1024)?.split("\n") ?? []);
  return [...new Set(lines.filter(Boolean).map((line) => oneLine(line, 100)))].sort();
}
