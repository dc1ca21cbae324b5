// What a verdict means at the end of an agent's turn: the agent gets what it can fix, and the person gets the questions.
import { z } from "zod";
import type { Place } from "../../../campaign/verification.ts";
import { describePlace } from "../../../campaign/verification-text.ts";
import { renderSkill } from "../../../config/skills.ts";
import { sha256 } from "../../../platform/digest.ts";
import { clip, fenced, oneLine, printable } from "../../../platform/text.ts";
import { NO_SANDBOX } from "../../../sandbox/unconfined.ts";
import type { Options, Result } from "../result.ts";

/** An agent that keeps changing the files and keeps failing would otherwise never hand back to the person. */
const MAX_TIMES_SENT_BACK = 5;
const MAX_LISTED = 10;
const MAX_EXCERPT_CHARS = 4000;
const MAX_REMEMBERED_LINES = 1000;

export const lastStopSchema = z.object({
  /** A digest of what was judged. */
  subject: z.string(),
  /** What the person is told when the agent stops on the same files again. */
  reminder: z.string(),
  /** How many stops in a row were refused. */
  sentBack: z.number(),
  /** Digests of the lines that the agent has been shown. Some cannot be tested, so each is shown only once. */
  shownLines: z.array(z.string()),
});
type LastStop = z.infer<typeof lastStopSchema>;
export const FIRST_STOP: LastStop = { subject: "", reminder: "", sentBack: 0, shownLines: [] };

/** `reason` goes to the agent, and `systemMessage` to the person. */
export type StopAnswer = { decision: "block"; reason: string } | { systemMessage: string };

export function answerTo(
  result: Result,
  { sandbox }: Options,
  last: LastStop,
): { answer: StopAnswer; next: Omit<LastStop, "subject"> } {
  const { proof, verification } = result;
  const lines = [...(proof?.flags ?? []), ...(proof?.unnoticed.map((one) => ({ ...one, text: one.tried })) ?? [])];
  const newLines = lines.filter((line) => !last.shownLines.includes(digestOf(line))).slice(0, MAX_LISTED);
  const failures = listOf(result, "fail");
  const caveat = sandbox ? "" : NO_SANDBOX;
  const message = [...forPerson(result, lines.length), caveat].filter(Boolean).join("\n");
  if (failures.length + newLines.length === 0 || last.sentBack >= MAX_TIMES_SENT_BACK)
    return { answer: { systemMessage: message }, next: { ...last, sentBack: 0, reminder: "" } };

  const excerpt = failures.length > 0 && verification?.excerpt;
  const reason = renderSkill("stop-hook", {
    failures,
    excerpt: excerpt && fenced(clip(printable(excerpt), MAX_EXCERPT_CHARS)),
    lines: newLines.map((line) => located(line.text, [line])),
    caveat,
  });
  const shownLines = [...last.shownLines, ...newLines.map(digestOf)].slice(-MAX_REMEMBERED_LINES);
  return {
    answer: { decision: "block", reason },
    next: { reminder: message, sentBack: last.sentBack + 1, shownLines },
  };
}

function forPerson(result: Result, lineCount: number): string[] {
  const bullets = (outcome: "fail" | "ask"): string[] => listOf(result, outcome).map((text) => `- ${text}`);
  switch (result.verdict) {
    case "error":
      return [`OMS could not verify this work. ${result.problems[0]?.text}`];
    case "fail":
      return ["OMS: this work fails verification.", ...bullets("fail"), ...bullets("ask")];
    case "ask":
      return ["OMS: this work needs your decision. Run oms-verify to see more.", ...bullets("ask")];
    case "pass":
      return [`OMS: the checks pass.${lineCount > 0 ? " Run oms-verify to see the lines that need a look." : ""}`];
  }
}

function listOf({ findings }: Result, wanted: "fail" | "ask"): string[] {
  const listed = findings.filter(({ outcome }) => outcome === wanted).slice(0, MAX_LISTED);
  return listed.map(({ message, places }) => located(message, places));
}

function located(text: string, [place]: readonly Place[]): string {
  return oneLine(place ? `${describePlace(place)}: ${text}` : text, 1000);
}

/** Without the line's number, which moves with every edit above it. */
function digestOf({ path, text }: { path: string; text: string }): string {
  return sha256(`${path}\0${text}`).slice(0, 16);
}
