// Workflow commands on standard output, and the step's summary.
import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { messageOf } from "../../../platform/errors.ts";
import { printable } from "../../../platform/text.ts";
import type { Judged } from "../judge.ts";
import type { Options } from "../result.ts";
import { type Annotation, annotationsOf } from "./annotations.ts";
import { markdownOf } from "./markdown.ts";

/** GitHub shows this many errors of a step, and as many warnings. The summary lists the rest. */
const MAX_SHOWN = 10;
const TITLES = { fail: "failure", ask: "question", look: "remark" };

export function printGitHub(judged: Judged, options: Options, text: string): void {
  // The runner obeys "##[" anywhere in a line, and the text quotes the change. Only this token turns commands back on.
  const token = randomUUID();
  console.log([`::stop-commands::${token}`, text, `::${token}::`].join("\n"));
  const all = annotationsOf(judged.result, options);
  for (const isError of [true, false])
    for (const one of all.filter(({ level }) => (level !== "look") === isError).slice(0, MAX_SHOWN))
      console.log(commandFor(isError ? "error" : "warning", one));

  const summary = process.env.GITHUB_STEP_SUMMARY;
  try {
    if (summary) appendFileSync(summary, `${markdownOf(judged, options)}\n`);
  } catch (error) {
    console.error(`The step's summary cannot be written: ${messageOf(error)}`);
  }
}

function commandFor(name: string, { level, kind, message, path, line }: Annotation): string {
  const escaped = (text: string, special: RegExp): string => printable(text).replace(special, encodeURIComponent);
  const properties = Object.entries({ file: path, line, title: `OMS ${TITLES[level]} (${kind})` }).flatMap(
    ([key, value]) => (value === null ? [] : `${key}=${escaped(String(value), /[%\n:,]/g)}`),
  );
  return `::${name} ${properties.join(",")}::${escaped(message, /[%\n]/g)}`;
}
