// The result as JSON and as text.
import wrapAnsi from "wrap-ansi";
import { describeProof, proofJson } from "../../campaign/proof.ts";
import type { Plan, Proof } from "../../campaign/verification.ts";
import { describePlace } from "../../campaign/verification-text.ts";
import { oneLine, printable } from "../../platform/text.ts";
import type { Change } from "./change.ts";
import { checksOf, neededFlags, type Options, type Result, settlingCommand } from "./result.ts";

const COLOURS = { pass: 32, fail: 31, ask: 33, error: 31 };
const MAX_SHOWN_LINES = 40;
const MAX_SHOWN_PLACES = 15;
const MAX_SHOWN_STEPS = 5;

export function jsonOf(change: Change | null, result: Result, options: Options): object {
  const { verdict, problems, needs, advice, caveats, proof, verification } = result;
  return {
    schema: 1,
    verdict,
    base: change?.base.commit ?? null,
    commit: change?.commit ?? null,
    snapshot: change?.isSnapshot ?? false,
    sandbox: options.sandbox,
    problems: problems.map(({ text }) => text),
    places: problems.flatMap(({ places }, problem) => places.map(({ path, line }) => ({ problem, path, line }))),
    findings: result.findings.map(({ id, kind, outcome, places: [place], message }) => ({
      ...{ id, kind, outcome },
      ...{ path: place?.path ?? null, line: place?.line ?? null, message },
    })),
    not_run: change?.plan.notRun ?? [],
    unseal_needed: needs.unseal,
    flags_needed: neededFlags(result),
    command: settlingCommand(options, result),
    accept_all: result.acceptAll,
    advice,
    checks: checksOf(result),
    proof: proof && proofJson(proof),
    caveats,
    notes: verification?.notes ?? [],
    excerpt: verification?.excerpt ?? "",
  };
}

export function textOf(change: Change, result: Result, options: Options, stream: NodeJS.WriteStream): string {
  const { verdict, problems, advice, caveats, proof, verification } = result;
  const paint = (code: number, text: string): string =>
    stream.isTTY && stream.hasColors() ? `\x1b[${code}m${text}\x1b[0m` : text;
  const sentence = (text: string, lead = ""): string => {
    const line = oneLine(text, 2000);
    const wrapped = stream.isTTY && stream.columns > 20 ? wrapAnsi(line, stream.columns - lead.length) : line;
    return lead + wrapped.replaceAll("\n", `\n${" ".repeat(lead.length)}`);
  };
  const checks = checksLine(result);
  const command = settlingCommand(options, result);
  const questions = verdict === "ask" ? result.findings.filter(({ outcome, grant }) => outcome === "ask" && grant) : [];
  const acceptable = new Map(questions.map(({ message, id }) => [message, id]));
  const paragraphs = [
    quote(verification?.excerpt).map((line) => paint(2, line)),
    quote(result.needs.approve ? verification?.approval?.diff : ""),
    [
      `${paint(1, paint(COLOURS[verdict], verdict.toUpperCase()))}  ${headlineOf(change, options)}`,
      ...(proof ? proofLines(proof, sentence) : []),
      ...(checks ? [sentence(checks, "Checks: ")] : []),
      ...caveats.map((text) => sentence(text, "Caveat: ")),
      ...notRunLines(change.plan.notRun ?? []).map((text) => sentence(text, "Not run: ")),
    ],
    problems.flatMap(({ text, places }) => [
      sentence(text, "- "),
      ...places.map((place) => `    ${paint(36, oneLine(describePlace(place), 300))}`),
      ...(acceptable.has(text) ? [paint(2, `    To accept only this, add --accept ${acceptable.get(text)}`)] : []),
    ]),
    advice.map((text) => sentence(text)),
    command ? ["If that is what you meant, run:", `  ${paint(1, command)}`] : [],
    options.report ? [`The evidence is in ${printable(options.report)}`] : [],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n");
}

export function headlineOf(change: Change, { sandbox }: Options): string {
  return `${oneLine(change.title, 300)}${sandbox ? "" : ", without a sandbox"}`;
}

export function checksLine(result: Result): string {
  return checksOf(result)
    .map(({ name, passed }) => `${name} ${passed ? "passed" : "failed"}`)
    .join(", ");
}

export function notRunLines(steps: NonNullable<Plan["notRun"]>): string[] {
  const more = steps.length - MAX_SHOWN_STEPS;
  return [
    ...steps.slice(0, MAX_SHOWN_STEPS).map(({ step, reason }) => `${oneLine(step, 120)} (it ${reason})`),
    ...(more > 0 ? [`${more} more steps of CI, which --json lists`] : []),
  ];
}

function proofLines(proof: Proof, sentence: (text: string, lead: string) => string): string[] {
  const { headline, look } = describeProof(proof);
  const more = look.length - MAX_SHOWN_PLACES;
  return [
    sentence(headline, "Proof:  "),
    ...look.slice(0, MAX_SHOWN_PLACES).map((text) => sentence(text, "Look:   ")),
    ...(more > 0 ? [`        … and ${more} more, which --json and --report list`] : []),
  ];
}

function quote(text = ""): string[] {
  const lines = text ? printable(text).trimEnd().split("\n") : [];
  const more = lines.length - MAX_SHOWN_LINES;
  const shown = more > 0 ? [...lines.slice(0, MAX_SHOWN_LINES), `… ${more} more lines, which --report keeps`] : lines;
  return shown.map((line) => `│ ${line}`);
}
