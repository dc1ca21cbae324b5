// Verdicts and approvals as models and people really write them: in any case, with Markdown and with punctuation.
import type { Pause, Verdict } from "./state.ts";

const REQUEST_ID = /[\da-f]{8}-[\da-f-]{27}/gi;
const LABEL = "((my|the|final|overall|review) )*(verdict|decision)( is)?";
const APPROVES = new RegExp(`^(${LABEL} )?approved?( for)?( oms)?( request ?(id)?)?$`);
const REJECTS = /^(reject(ed)?|not approved?|changes requested)\b/;

/** A question mark and a strike-through change the meaning, so they stay. */
function wordsOf(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\?|~~/g, " doubt ")
    .replace(/^\s*\d+[.)]\s|[^\p{L}\p{N}]+/gu, " ")
    .trim();
}

/** Any line that rejects decides. Only the last line approves, so that a quoted or hedged approval is none. */
export function verdictIn(report: string, requestId: string): Verdict | null {
  const id = wordsOf(requestId);
  const lines = report
    .split(/\r\n?|\n/)
    .map((text) => ({ text, words: ` ${wordsOf(text)} `.replace(` ${id} `, " ").trim() }))
    .filter(({ words }) => !/^(request ?(id)?)?$/.test(words));
  const label = new RegExp(`^${LABEL}( |$)`);
  // The label may be a heading, with the verdict under it.
  const isLabelled = (at: number): boolean =>
    label.test(lines[at]?.words ?? "") || lines[at - 1]?.words.replace(label, "") === "";
  const isRejected = lines.some(({ text, words }, at) => {
    // A report may quote the rejection of an earlier request.
    if (text.match(REQUEST_ID)?.every((other) => wordsOf(other) !== id)) return false;
    const rest = words.replace(label, "");
    // "Rejected inputs are logged" is prose.
    const isVerdict = isLabelled(at) || /^\W*REJECTED\b/.test(text) || rest.replace(REJECTS, "") === "";
    return REJECTS.test(rest) && isVerdict;
  });
  if (isRejected) return "rejected";
  const last = lines.at(-1);
  if (!last || !APPROVES.test(last.words)) return null;
  // A bare "Approved." may end the answer to some other question.
  const isMeant = isLabelled(lines.length - 1) || last.text.includes("APPROVED") || wordsOf(report).includes(id);
  return isMeant ? "approved" : null;
}

/** The whole message must be the approval, so that text which only quotes it gives none. */
export function approvalCodeIn(message: string): string | null {
  return (
    /^(?:(?:yes|ok|okay|please) )*oms approved? (\w+)(?: please| thanks| thank you)?$/.exec(wordsOf(message))?.[1] ??
    null
  );
}

/** A plan's code may be followed by a wish, as in "oms approve 1a2b3c, and add a test". */
export function planCodeIn(message: string): string | null {
  const [approval = ""] = message.split(/\b(?:and|also|then|plus)\b/i, 1);
  return approvalCodeIn(approval);
}

const LEAD_IN = /^(\W*\b(no|ok|okay|wait|please|just|let's)\b)+\W*/i;
const STOPS =
  /^(stop|pause|halt|hold on|hold off|(don t|do not) (go on|continue))( (please|now|here|there|it|that|work|working|for now|(for )?a (moment|minute|second)))*( and .*)?$|^(请|請|先)*(停|停下|停止|暂停|暫停)(一下)?$/;
const GOES_ON =
  /^((yes|ok|okay|please|go|go on|go ahead|continue|proceed|carry on|keep going|resume|好|好的|继续|繼續)( |$))+$/;

/**
 * How a message pauses the loop. The words decide only the plain cases. Any other message, in any language, pauses it
 * unless the model answers by going on with the work.
 */
export function pauseFor(message: string): Pause | undefined {
  // Only a sentence's first clause counts, so that "Add buttons for play, pause and stop" pauses nothing.
  const openings = message
    .split(/[.!\n。！]/)
    .map((sentence) => sentence.replace(LEAD_IN, "").split(/\b[,;:]|[，—]| - /, 1)[0] ?? "");
  if (openings.some((clause) => STOPS.test(wordsOf(clause)))) return "stopped";
  return GOES_ON.test(wordsOf(message)) ? undefined : "listening";
}
