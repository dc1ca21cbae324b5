// Reads what the operator's words name, and keeps it as evidence. No model chooses what is read.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, extname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Attachment } from "../campaign/fields.ts";
import { sha256 } from "../platform/digest.ts";
import { messageOf } from "../platform/errors.ts";
import { isInside, readUnicode } from "../platform/files.ts";
import { clip } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";
import { type Mention, mentionsIn } from "./mentions.ts";

export const MAX_ATTACHMENTS = 10;
const MAX_TEXT_BYTES = 250_000;
const MAX_IMAGE_BYTES = 5_000_000;
const MAX_PATH_CHARS = 4096;
const TOO_LARGE = "It is too large: a text may have 250 kB, and an image 5 MB.";
/** The formats that both providers take, by their first bytes. */
const IMAGES = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8[79]a/, webp: /^RIFF.{4}WEBP/s };
/** A goal may well speak of ~/.netrc or /etc/hosts without meaning to hand it over. */
const PRIVATE = /\/\.|^\/(etc|proc|sys|dev|run|usr|bin|lib\w*|var\/lib)\//;

/** One message of the operator's. `images` are the files in which their CLI keeps what they pasted. */
export interface Message {
  words: string;
  images: string[];
}

type Scope = Pick<Services, "repository" | "git" | "evidence">;
type Content = { mediaType: string; data: Buffer };

/** A relative path starts from `folder`. */
export async function readAttachments(scope: Scope, { words, images }: Message, folder: string): Promise<Attachment[]> {
  const labels = words.match(/\[Image #\d+\]/g) ?? [];
  const sources = [
    ...images.map((path, index) => ({
      // The numbers start again in each conversation.
      name: `${labels[index] ?? "An image"}, pasted as ${sha256(path).slice(0, 6)}`,
      read: async () => readFile(path),
    })),
    ...mentionsIn(words)
      .filter((mention) => mention.kind === "address" || isMeant(mention, folder))
      .map((mention) => ({ name: clip(mention.name, 300), read: () => readMention(scope, mention, folder) })),
  ];
  const found: Attachment[] = [];
  for (const { name, read } of sources.slice(0, MAX_ATTACHMENTS)) {
    try {
      const { mediaType, data } = await read();
      found.push({ name, mediaType, bytes: data.length, digest: scope.evidence.save(data) });
    } catch (error) {
      found.push({ name, problem: clip(messageOf(error), 500) });
    }
  }
  const [first, ...rest] = sources.slice(MAX_ATTACHMENTS);
  const name = `${first?.name}${rest.length > 0 ? ` and ${rest.length} more` : ""}`;
  if (first) found.push({ name, problem: `One message can attach ${MAX_ATTACHMENTS} things.` });
  for (const label of labels.slice(images.length, MAX_ATTACHMENTS))
    found.push({ name: label, problem: "No image came with it. Save the image as a file, and name that." });
  return found;
}

function pathOf(name: string, folder: string): string {
  if (name.startsWith("file:///") && !/%(?![\da-f]{2})|%2f/i.test(name)) return fileURLToPath(name);
  return resolve(folder, name.replace(/^~(?=\/)/, homedir()));
}

/** "@param" and "/api/users" name no file. What looks like one and is missing must be said. */
function isMeant({ kind, name }: Mention, folder: string): boolean {
  if (name.length > MAX_PATH_CHARS) return false;
  const path = pathOf(name, folder);
  if (kind === "marked") return existsSync(path) || /[./]/.test(name);
  if (existsSync(path)) return statSync(path).isFile();
  return extname(path) !== "" && (!name.startsWith("/") || existsSync(dirname(path)));
}

async function readMention({ repository, git }: Scope, { kind, name }: Mention, folder: string): Promise<Content> {
  if (kind === "address") {
    const text = await (await import("../github/linked-issue.ts")).readLinkedIssue(git, name);
    if (text === null)
      throw new Error("OMS reads GitHub issues, and no other web page. Save it as a file, and name that.");
    return asText(text);
  }
  const path = pathOf(name, folder);
  if (!existsSync(path)) throw new Error("There is no such file.");
  const real = realpathSync(path);
  if (isInside(path, repository.root) && !isInside(real, repository.root))
    throw new Error("It is a link that leads out of the repository. Name the file itself.");
  if (kind === "bare" && PRIVATE.test(real)) throw new Error("A hidden or system file is read only with @ before it.");
  return readFile(real);
}

async function readFile(path: string): Promise<Content> {
  const stats = statSync(path);
  if (stats.isDirectory())
    throw new Error("It is a folder. Every role can read what is committed; name any other file.");
  if (!stats.isFile() || stats.size === 0) throw new Error("It is empty, or no ordinary file.");
  if (stats.size > MAX_IMAGE_BYTES) throw new Error(TOO_LARGE);
  const data = readFileSync(path);
  const [format] = Object.entries(IMAGES).find(([, start]) => start.test(data.toString("latin1", 0, 12))) ?? [];
  if (format) return { mediaType: `image/${format}`, data };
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
