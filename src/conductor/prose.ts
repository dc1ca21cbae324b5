// Tells the operator's own sentences from the code and output among them. A short paste looks like typing, so this goes by
// form. Taking prose for output costs the operator only a yes, whereas the opposite mistake sends a file.

/**
 * As in Markdown, only a fence on a line of its own closes a block, and one that is never closed runs to the end. People
 * also open a block at the end of a sentence, which Markdown does not allow.
 */
const CODE_BLOCK = /((?<=^ {0,3})~{3,}|(?<!`|```[^\n]{0,500})`{3,}(?=[^`\n]*$)).*?(?:^[ \t]*\1[`~]*[ \t\r]*$|(?!.))/gms;
/** A quotation, a shell's trace, and indented output such as a stack trace. An item of a list is prose. */
const QUOTED_LINE = /^(?: {0,3}(?:>|[+%] )|(?: {4}|\t)(?![ \t]*(?:[-*]|\d+\.) )).*/gm;
const DIFF_HUNK = /@@ -\d.*(?:\r?\n[ +-].*)*/g;
const SIGNS_OF_OUTPUT = [
  // A shell's prompt.
  /[$❯➜] |\w@[\w.-]{1,100}[: ].{0,200}?[#%] |^[a-z][\w.-]{0,100}% /,
  // An error's label. In a sentence such as "fix this error: @crash.log", the word is the operator's.
  /(?:Error|Exception|Warning)(?: \[\w{1,100}\])?: |(?:^|: )(?:error|warning|fatal|panic)(?:\[\w{1,100}\])?: /,
  // A log's level or time.
  /\b(?:FATAL|ERROR|ERR|WARN|WARNING|INFO|DEBUG|TRACE)\b|\d\d:\d\d:\d\d/,
];
/** From the sign to the end of its line. A word that starts with "@" or is an address holds no sign: `@logs/ERROR.txt`. */
const OUTPUT = new RegExp(
  String.raw`(?<!(?:(?<!\w)@|://)\S{0,300})(?:${SIGNS_OF_OUTPUT.map(({ source }) => source).join("|")}).*`,
  "gm",
);

export const withoutCodeBlocks = (text: string): string => text.replace(CODE_BLOCK, "");

export function proseOf(text: string): string {
  return withoutCodeBlocks(text).replace(DIFF_HUNK, "").replace(QUOTED_LINE, "").replace(OUTPUT, "");
}
