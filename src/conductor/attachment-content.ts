// Reads one file or issue, within the limits, and keeps it as evidence.
import { readFileSync, statSync } from "node:fs";
import type { Attachment } from "../campaign/fields.ts";
import { messageOf } from "../platform/errors.ts";
import { readUnicode } from "../platform/files.ts";
import { imageTypeOf } from "../platform/images.ts";
import { clip } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";

const MAX_TEXT_BYTES = 250_000;
export const MAX_FILE_BYTES = 5_000_000;
const TOO_LARGE = "It is too large: a text may have 250 kB, and an image 5 MB.";

type Scope = Pick<Services, "git" | "evidence">;
type Content = { mediaType: string; data: Buffer };

/** `source` is an absolute path or an address. What cannot be read comes back with the reason. */
export async function readAttachment({ git, evidence }: Scope, name: string, source: string): Promise<Attachment> {
  try {
    const { mediaType, data } = await (source.startsWith("/") ? readFile(source) : readIssue(git, source));
    return { name, mediaType, bytes: data.length, digest: evidence.save(data) };
  } catch (error) {
    return { name, problem: clip(messageOf(error), 500) };
  }
}

async function readIssue(git: Scope["git"], address: string): Promise<Content> {
  const text = await (await import("../github/linked-issue.ts")).readLinkedIssue(git, address);
  if (text === null)
    throw new Error("OMS reads GitHub issues, and no other web page. Save it as a file, and name that.");
  return asText(text);
}

async function readFile(path: string): Promise<Content> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new Error("There is no such file.");
  if (stats.isDirectory())
    throw new Error("It is a folder. Every role can read what is committed; name any other file.");
  if (!stats.isFile() || stats.size === 0) throw new Error("It is empty, or is not a regular file.");
  if (stats.size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
  const data = readFileSync(path);
  const mediaType = imageTypeOf(data);
  if (mediaType) return { mediaType, data };
  const text = textOf(path);
  if (text === null)
    throw new Error("It is neither Unicode text nor a PNG, JPEG, GIF or WebP image. Convert it to one.");
  return asText(text);
}

function textOf(path: string): string | null {
  try {
    const text = readUnicode(path);
    return text.includes("\0") || text.startsWith("%PDF-") ? null : text;
  } catch (error) {
    if (error instanceof TypeError) return null;
    throw error;
  }
}

async function asText(text: string): Promise<Content> {
  const data = Buffer.from(text.replaceAll("\r\n", "\n"));
  if (data.length > MAX_TEXT_BYTES) throw new Error(TOO_LARGE);
  const [secret] = await (await import("../secrets/scan.ts")).scanText(text);
  if (secret) throw new Error(`Line ${secret.line} seems to hold a secret. Attach a copy without it.`);
  return { mediaType: "text/plain", data };
}
