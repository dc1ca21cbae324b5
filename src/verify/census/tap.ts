import { type EventLog, Parser } from "tap-parser";
import type { Census, Test } from "../../ecosystems/census.ts";

const PLAN = /^1\.\.\d+/;
const FIRST_RESULT = /^(not )?ok 1\b/;

/** Null when the output is no TAP. */
export function parseTap(lines: readonly string[]): Census | null {
  if (!lines.some((line) => line.startsWith("TAP version ") || PLAN.test(line))) return null;
  // Tape gives a test's title as a comment, and numbers its assertions.
  const isTape = lines.some((line) => /^ok \d+ [^-]/.test(line));
  const logs = streamsOf(lines).map((stream) => Parser.parse(`${stream.join("\n")}\n`));
  return { tests: logs.flatMap((log) => testsIn(log, isTape)), cutShort: logs.some(isCutShort) };
}

/** One command may run several programs, and the parser takes one program's output. */
function streamsOf(lines: readonly string[]): string[][] {
  const streams: string[][] = [];
  let seen = new Set<RegExp>();
  for (const line of lines) {
    const mark = [PLAN, FIRST_RESULT].find((pattern) => pattern.test(line));
    if (line.startsWith("TAP version ") || (mark && (seen.has(mark) || streams.length === 0))) {
      streams.push([]);
      seen = new Set();
    }
    if (mark) seen.add(mark);
    streams.at(-1)?.push(line);
  }
  return streams;
}

function testsIn(log: EventLog, isTape: boolean): Test[] {
  let heading = "";
  return log.flatMap(([event, value]): Test[] => {
    if (event === "comment" && isTape) heading = value.replace(/^# /, "").trim();
    if (event === "child") return testsIn(value, false);
    if (event !== "assert") return [];
    const status = value.skip || value.todo ? "skipped" : value.ok ? "passed" : "failed";
    return [{ file: "", name: [heading, value.name || "unnamed"].filter(Boolean).join(" > "), status }];
  });
}

function isCutShort(log: EventLog): boolean {
  const plan = log.find(([event]) => event === "plan")?.[1];
  return !plan || log.filter(([event]) => event === "assert").length < plan.end;
}
