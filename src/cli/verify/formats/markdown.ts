// The result as Markdown. Whatever may come from the change goes through `inline` or `fenced`, and so stays text.
import { describeProof } from "../../../campaign/proof.ts";
import { describePlace } from "../../../campaign/verification-text.ts";
import { inline } from "../../../github/markdown.ts";
import { clip, fenced, printable } from "../../../platform/text.ts";
import type { Judged } from "../judge.ts";
import { checksLine, headlineOf, notRunLines } from "../output.ts";
import { type Options, type Result, settlingCommand } from "../result.ts";
import { labelFor } from "./annotations.ts";

/** With these bounds a page stays under the 1 MiB that GitHub allows a step. */
const MAX_ITEMS = 50;
const MAX_ITEM_CHARS = 1000;
const MAX_BLOCK_CHARS = 20_000;

const text = (words: string): string => inline(words, MAX_ITEM_CHARS);

export function markdownOf({ change, result }: Judged, options: Options): string {
  const { verdict, problems, advice, caveats, proof, verification, needs } = result;
  const words = proof && describeProof(proof);
  const checks = checksLine(result);
  const located = problems.map((problem) =>
    problem.places.length > 0 ? `${problem.text} (${problem.places.map(describePlace).join(", ")})` : problem.text,
  );
  return [
    `## OMS: ${verdict}`,
    change && `Judged ${text(headlineOf(change, options))}.`,
    checks && `**Checks:** ${text(checks)}`,
    words && `**Proof:** ${text(words.headline)}`,
    list("Problems", located),
    block("Log", verification?.excerpt),
    block("Waiting for approval", needs.approve ? verification?.approval?.diff : ""),
    list("What to do", advice),
    settling(result, options),
    list("Lines to look at", words?.look ?? []),
    list("Caveats", caveats),
    list("Not run", notRunLines(change?.plan.notRun ?? [])),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function list(title: string, items: readonly string[]): string {
  const more = items.length - MAX_ITEMS;
  const lines = [...items.slice(0, MAX_ITEMS).map(text), ...(more > 0 ? [`… and ${more} more`] : [])];
  return lines.length > 0 ? `### ${title}\n\n${lines.map((line) => `- ${line}`).join("\n")}` : "";
}

function block(title: string, content = ""): string {
  return content && `### ${title}\n\n${fenced(clip(printable(content), MAX_BLOCK_CHARS))}`;
}

function settling(result: Result, options: Options): string {
  if (options.format !== "github" || !result.acceptAll)
    return block("If that is what you meant, run", settlingCommand(options, result) ?? "");
  return `### To accept\n\nIf that is what you meant, add the label \`${labelFor(result.acceptAll)}\` to the pull request. It does not cover a later change.`;
}
