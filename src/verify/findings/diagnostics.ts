import { minus } from "../../platform/lists.ts";

const PLACE = /\.[a-z]{1,5}[:(]\d+|^\s+\d+:\d+\s/i;
const ALARM = /^\s*(\[(warn|error)\]|error\b|[A-Z]+\d{3,4}\b)|: error\b/i;
const NOT_A_DIAGNOSTIC = /^\s*(at |npm |File "|error: could not compile|error Command)|ELIFECYCLE|^make.*\*\*\*/;

/**
 * The error lines of a linter or compiler that `after` has and `before` lacks. Numbers are ignored, since edits move
 * lines. `hasGrown` says whether there are more of them in all.
 */
export function newDiagnostics(before: string, after: string): { lines: string[]; hasGrown: boolean } {
  const [old, current] = [diagnosticsOf(before), diagnosticsOf(after)];
  return { lines: minus(current, old, shapeOf), hasGrown: current.length > old.length };
}

function diagnosticsOf(log: string): string[] {
  const lines = log.split("\n").map((line) => line.slice(0, 300));
  return lines
    .filter((line) => (PLACE.test(line) || ALARM.test(line)) && !NOT_A_DIAGNOSTIC.test(line))
    .map((line) => line.trim());
}

function shapeOf(line: string): string {
  return line.replace(/\d+/g, "#").replace(/[\s━─]+/g, " ");
}
