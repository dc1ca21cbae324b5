// The sentences about an edited test.
import { clip, plural } from "../../platform/text.ts";
import type { Difference, Doubt, Likeness, Strength } from "../findings/edit-evidence.ts";

const MAX_SHOWN = 2;
const MAX_CODE_CHARS = 120;

export function describeDoubt(doubt: Doubt): string {
  switch (doubt.reason) {
    case "differs":
      return [describeDifferences(doubt.differences), describeLoss(doubt.lost)].filter(Boolean).join(" ");
    case "weaker":
      return describeLoss(doubt.lost);
    case "not_run":
      return `No check now runs what took the place of "${clip(doubt.titles[0] ?? "", MAX_CODE_CHARS)}".`;
    case "same_source":
      return `${describeDifferences(doubt.differences)} Running the tests did not confirm that the source changed to match.`;
    case "hides_failure":
      return "The old test fails on the new source, so the edit may hide a failure.";
    case "new_behaviour":
      return "The old test fails on the new source, and the new test fails on the old source, so the behaviour has changed.";
    case "unknown":
      return "OMS cannot tell whether it checks as much as before.";
  }
}

export function describeDifferences(differences: readonly Omit<Difference, "place">[]): string {
  const sentences = [...new Set(differences.map(describeDifference))];
  const more = sentences.length > MAX_SHOWN ? ["There are more such changes."] : [];
  return [...sentences.slice(0, MAX_SHOWN), ...more].join(" ");
}

function describeDifference({ kind, test, ...values }: Omit<Difference, "place">): string {
  const subject = test ? `"${clip(test, 80)}"` : "It";
  const [before, after] = fromFirstDifference(values.before, values.after).map((text) => text && `\`${text}\``);
  switch (kind) {
    case "value":
      return `${subject} expected ${before || "nothing"} and now expects ${after || "nothing"}.`;
    case "assertion":
      if (!before) return "Its code has changed.";
      if (before === after)
        return `${subject} still has ${before}, but what that checks, or when it runs, has changed.`;
      return `${subject} no longer checks ${before}${after ? `, and now has ${after}` : ""}.`;
    case "test":
      return `${subject} is gone or skipped${before ? `, with ${before}` : ""}.`;
    case "input":
      return `${subject} no longer uses ${before}.`;
    case "overwrite":
      return `${subject} now changes a value before checking it: ${before}.`;
    case "mock":
      return `It now puts a mock in place of the project's own code for other tests: ${before}.`;
    case "data":
      return `It had ${before || "nothing"} where it now has ${after || "nothing"}.`;
  }
}

/** Two long texts may differ only near their ends. */
function fromFirstDifference(...texts: [string, string]): string[] {
  const [one = "", other = ""] = texts.map((text) => text.replace(/\s+/g, " ").replace(/;$/, ""));
  const at = one.split("").findIndex((char, index) => char !== other[index]);
  const start = other && at > MAX_CODE_CHARS / 2 ? at - MAX_CODE_CHARS / 3 : 0;
  return [one, other].map((text) => (start > 0 ? "…" : "") + clip(text.slice(start), MAX_CODE_CHARS));
}

function describeLoss(lost: Strength["lost"]): string {
  const [first] = lost;
  if (!first) return "";
  const more = lost.length > 1 ? `, and ${plural(lost.length - 1, "more fault")} that it caught` : "";
  return `It no longer fails when ${first.how} (${first.path}:${first.line})${more}.`;
}

export function describeHarmless(path: string, likeness: Likeness, mutants: number): string {
  if (likeness === "obsolete") return `Tests in ${path} were removed with the code that they tested.`;
  const killed = mutants > 0 ? `, and kill the same ${plural(mutants, "mutant")}` : "";
  return `The tests of ${path} were edited. They still make every assertion that they made${killed}.`;
}
