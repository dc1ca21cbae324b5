// A proof in words, the same wherever it is shown.
import { plural } from "../platform/text.ts";
import type { Proof } from "./verification.ts";
import { describePlace } from "./verification-text.ts";

const MAX_LISTED_LINES = 8;

/** `look` holds what a human should look at, most urgent first, each as "place: sentence". Paths are not escaped. */
export function describeProof(proof: Proof, isExempt = false): { headline: string; look: string[] } {
  const { flags, unnoticed, untried } = proof;
  return {
    headline: headlineOf(proof, isExempt),
    look: [
      ...flags.map((flag) => `${describePlace(flag)}: ${flag.text}`),
      ...unnoticed.map((line) => `${describePlace(line)}: ${line.tried}`),
      ...untried.map(({ path, lines, reason }) => `${path}${listed(lines)}: ${reason}`),
    ],
  };
}

/** As `oms-verify --json` and `oms status --json` give it. */
export function proofJson(proof: Proof) {
  return {
    level: proof.level,
    summary: describeProof(proof).headline,
    // An id is "<check>: <test>", or a check's name alone where its tests are not counted.
    red_green: proof.redGreen.map((id) => id.replace(/^.*?: /, "")),
    unnoticed: proof.unnoticed,
    flags: proof.flags,
    untried: proof.untried,
    undecided: proof.undecided ?? null,
    tried_lines: proof.triedLines,
    mutants: proof.mutants ?? null,
    duration_ms: proof.durationMs,
  };
}

function headlineOf(
  { level, redGreen, undecided, unnoticed, flags, untried, triedLines }: Proof,
  isExempt: boolean,
): string {
  if (level === "not_needed") return "No proof needed: no source changed in a way that a test could notice.";
  const tests = `${redGreen.length === 0 ? "no test" : plural(redGreen.length, "test")} went from red to green`;
  if (level === "proven") {
    if (triedLines === 0) return `Proven: ${tests}, and no changed line is of a kind that can be tried.`;
    const lines = triedLines === 1 ? "the changed line" : `all ${triedLines} changed lines`;
    return `Proven: ${tests}, and the tests notice ${lines}.`;
  }
  const missed = new Set(unnoticed.flatMap(({ path, line, lines = [line] }) => lines.map((each) => `${each} ${path}`)))
    .size;
  const gaps = [
    unnoticed.length > 0 && `the tests miss ${missed} of ${plural(triedLines, "changed line")}`,
    untried.length > 0 && `code in ${plural(new Set(untried.map(({ path }) => path)).size, "file")} was not tried`,
    flags.length > 0 && `${plural(flags.length, "line")} ${flags.length === 1 ? "is" : "are"} flagged`,
  ].filter(Boolean);
  const rest = [gaps.slice(0, -1).join(", "), gaps.at(-1)].filter(Boolean).join(" and ");
  if (level === "partial") return `Partly proven: ${tests}, but ${rest}.`;
  const label = isExempt ? "Unproven (no proof was asked for)" : "Unproven";
  return `${label}: ${tests}${rest && `; ${rest}`}.${undecided ? ` ${undecided}` : ""}`;
}

function listed(lines: readonly number[]): string {
  const more = lines.length - MAX_LISTED_LINES;
  return lines.length === 0
    ? ""
    : `:${lines.slice(0, MAX_LISTED_LINES).join(",")}${more > 0 ? ` and ${more} more` : ""}`;
}
