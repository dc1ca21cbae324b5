import type { Census } from "../../ecosystems/census.ts";
import { clip, printable } from "../../platform/text.ts";
import { MAX_OUTPUT_MIB } from "../../sandbox/bounded.ts";
import { describeExcess } from "../../sandbox/limits.ts";
import type { Outcome } from "../../sandbox/sandbox.ts";

const MAX_LOG_CHARS = 1_000_000;
const MAX_EXCERPT_CHARS = 6000;
const MAX_LINE_CHARS = 400;
const HEAD_LINES = 8;
const TAIL_LINES = 25;
const FAILURE = /^\s*(not ok\b|✖|✗|×|●|FAIL|E {3}|--- FAIL|---- .* ----|\d+\) )|\b(\w*Error|error|FAILED|panicked)\b/;
const NOISE =
  /^\s*(at .*(node:|node_modules)|at .*<anonymous>\)$|npm (error|ERR!)|✔|✓|ok \d|test .* \.\.\. ok$|=== RUN|--- PASS)/;

export function endingOf({ exit, ended }: Pick<Outcome, "exit" | "ended">): string {
  if (ended === "timeout") return "was ended at its time limit";
  if (ended === "flood") return `was ended for printing more than ${MAX_OUTPUT_MIB} MiB`;
  return ended ? `was ended for ${describeExcess(ended)}` : `exited with ${exit}`;
}

/** The start and the end of an output, cut between lines so that no secret is cut in two before it is masked. */
export function boundedLog(output: string, maxChars = MAX_LOG_CHARS): string {
  if (output.length <= maxChars) return printable(output);
  const head = output.slice(0, maxChars / 4);
  const tail = output.slice(-(maxChars * 3) / 4);
  const cut = `${head.slice(0, head.lastIndexOf("\n") + 1)}[… cut: the output had ${output.length} characters …]${tail.slice(Math.max(0, tail.indexOf("\n")))}`;
  return printable(cut);
}

export function tailOf(log: string): string {
  return linesOf(log).slice(-TAIL_LINES).join("\n");
}

/** Some programs name the cause first, and then print their usage. */
export function endsOf(log: string): string {
  const lines = linesOf(log);
  if (lines.length <= HEAD_LINES + TAIL_LINES) return lines.join("\n");
  return [...lines.slice(0, HEAD_LINES), "[…]", ...lines.slice(-TAIL_LINES)].join("\n");
}

export interface LoggedRun extends Pick<Outcome, "exit" | "ended" | "durationMs"> {
  name: string;
  /** Bounded and redacted. */
  log: string;
  census: Census | null;
}

/** The failing part of each run's log, under a heading. */
export function excerptsOf(runs: readonly (readonly [label: string, run: LoggedRun])[]): string {
  const excerpts = runs.map(([label, run]) => {
    const failed = run.census?.tests.filter(({ status }) => status === "failed").slice(0, 20) ?? [];
    const titles = failed.map(({ name, file }) => name.split(" > ").at(-1) || file);
    return `--- ${run.name} (${label} run) ${endingOf(run)}\n${excerptOf(run.log, titles)}`;
  });
  return clip(excerpts.join("\n\n"), 3 * MAX_EXCERPT_CHARS);
}

/** The lines around each sign of failure, then the end of the log. Lines about `names` come first. */
function excerptOf(log: string, names: readonly string[]): string {
  const lines = linesOf(log).filter((line) => !NOISE.test(line));
  const tail = Math.max(0, lines.length - TAIL_LINES);
  const kept = new Set<number>();
  let room = MAX_EXCERPT_CHARS;
  const keep = (from: number, to: number): void => {
    for (let index = Math.max(0, from); index < Math.min(to, lines.length) && room > 0; index++) {
      if (!kept.has(index)) room -= (lines[index]?.length ?? 0) + 1;
      kept.add(index);
    }
  };
  keep(lines.length - 8, lines.length);
  for (const wanted of [
    (line: string) => names.some((name) => line.includes(name)),
    (line: string) => FAILURE.test(line),
  ]) {
    lines.forEach((line, index) => {
      if (room > 0 && wanted(line)) keep(index - 1, index + 14);
    });
  }
  keep(tail, lines.length);
  return [...kept]
    .sort((left, right) => left - right)
    .map((index) => `${index > 0 && !kept.has(index - 1) ? "…\n" : ""}${lines[index]}`)
    .join("\n");
}

function linesOf(log: string): string[] {
  return printable(log)
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => clip(line, MAX_LINE_CHARS));
}
