import { clip, oneLine, printable } from "../platform/text.ts";
import { scanText } from "../secrets/scan.ts";
import type { GitHub } from "./client.ts";

const WORD_JOINER = "\u2060";
const WITHHELD = "(Withheld: it seems to hold a secret.)";

/**
 * Breaks mentions, issue references and links with an invisible character. Markdown's escapes would not do: GitHub
 * finds references after rendering, and again in the raw text once a squash merge makes it a commit message.
 */
export function withoutReferences(text: string): string {
  return text.replace(
    /@(?=\w)|#(?=\d)|\bGH-(?=\d)|:(?=\/\/)|\bwww(?=\.)|\/(?=(?:issues|pull)\/\d)/gi,
    `$&${WORD_JOINER}`,
  );
}

/** Removes the characters that a page draws as nothing, in which words can be hidden from a person but not from a model. */
export function withoutInvisible(text: string): string {
  return printable(text).replace(/[\p{Default_Ignorable_Code_Point}\p{Cf}]/gu, "");
}

function escaped(text: string): string {
  return withoutReferences(text).replace(/[\\`*_[\]<>|~&$#]/g, "\\$&");
}

export function inline(text: string, maxChars: number): string {
  return escaped(oneLine(text, maxChars));
}

/** A block quote, so that the text cannot pass for the evidence around it. */
export function quoted(text: string, maxChars: number): string {
  const lines = escaped(clip(printable(text), maxChars).trim());
  return clip(lines.replace(/^(?=[\s\S])/gm, "> "), maxChars);
}

/**
 * Replaces each part in which a scanner finds a secret, since no retry could change a finished report.
 * It runs before escaping and clipping, which would hide a secret from the scanners but not from a reader.
 */
export async function withoutSecrets<Name extends string>(
  github: GitHub,
  parts: Record<Name, string[]>,
): Promise<Record<Name, string[]>> {
  const { OMS_GIT_TOKEN: token } = github.gitEnvironment;
  const leaks = async (lines: string[]): Promise<boolean> => {
    const text = printable(lines.join("\n"));
    return text.includes(token) || (await scanText(text)).length > 0;
  };
  const safe = { ...parts };
  if (!(await leaks(Object.values<string[]>(parts).flat()))) return safe;
  for (const name in parts) if (await leaks(parts[name])) safe[name] = [WITHHELD];
  return safe;
}
