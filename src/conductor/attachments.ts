// Decides which of the things that a message names are attached. An attachment goes to both providers, so the operator
// must plainly hand it over. What is only mentioned is offered to them, unread. No model takes part in the choice.
import { lstatSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Attachment } from "../campaign/fields.ts";
import { sha256 } from "../platform/digest.ts";
import { attempt } from "../platform/errors.ts";
import { ancestors, isInside } from "../platform/files.ts";
import { clip } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";
import { Git } from "../workspace/git.ts";
import type { Repository } from "../workspace/repository.ts";
import { MAX_FILE_BYTES, readAttachment } from "./attachment-content.ts";
import { handedOverIn, type Mention, mentionsIn } from "./mentions.ts";

export const MAX_ATTACHMENTS = 10;
/** A pasted log can name thousands of files. */
const MAX_EXAMINED = 100;
const ISSUE_ADDRESS = /\/(issues|pull)\/\d/;
/** Tells a file that is missing from "@param" or "@types/node". */
const LOOKS_LIKE_FILE = /\.[a-z]\w*(:[\d:-]+)?$|^(~|\.\.?)\//i;

/** One message of the operator's. */
export interface Message {
  words: string;
  /** The words without the parts that are known to be pasted. */
  typed: string;
  /** The files in which their CLI keeps the images that they pasted. */
  images: string[];
  /** The attachments that this very message has taken back, and so names without handing them over. */
  removed?: string[];
}

/** `source` is an absolute path or an address. With a `doubt`, it is read only after the operator's yes. */
interface Named {
  name: string;
  source: string;
  doubt?: string;
}

type Scope = Pick<Services, "repository" | "git" | "evidence">;

/** A relative path starts from `folder`. */
export async function readAttachments(scope: Scope, message: Message, folder: string): Promise<Attachment[]> {
  const { words, typed, images, removed = [] } = message;
  const labels = words.match(/\[Image #\d+\]/g) ?? [];
  const named: Named[] = images.map((source, index) => ({
    // The numbers start again in each conversation.
    name: `${labels[index] ?? "An image"}, pasted as ${sha256(source).slice(0, 6)}`,
    source,
  }));
  const handedOver = handedOverIn(typed);
  const others = mentionsIn(words).filter(({ name }) => !handedOver.some((one) => one.name === name));
  for (const mention of [...handedOver, ...others].slice(0, MAX_EXAMINED)) {
    if (removed.includes(mention.name)) continue;
    const found = await examine(scope.repository, mention, handedOver.includes(mention), folder);
    if (found) named.push({ ...found, name: clip(mention.name, 300) });
  }

  const wanted = named.filter(({ doubt }) => !doubt);
  const attachments: Attachment[] = [];
  for (const { name, source } of wanted.slice(0, MAX_ATTACHMENTS))
    attachments.push(await readAttachment(scope, name, source));
  const [first, ...rest] = wanted.slice(MAX_ATTACHMENTS);
  const name = `${first?.name}${rest.length > 0 ? ` and ${rest.length} more` : ""}`;
  if (first) attachments.push({ name, problem: `One message can attach ${MAX_ATTACHMENTS} things.` });
  for (const label of labels.slice(images.length, MAX_ATTACHMENTS))
    attachments.push({ name: label, problem: "No image came with it. Save the image as a file, and name that." });
  const offers = named.flatMap(({ name, source, doubt }) => (doubt ? { name, problem: doubt, offered: source } : []));
  return [...attachments, ...offers.slice(0, MAX_ATTACHMENTS)];
}

/** Null for a mention that needs no word: "@param", "/api/users", or a committed file that every role can read anyway. */
async function examine(
  repository: Repository,
  { kind, name }: Mention,
  isHandedOver: boolean,
  folder: string,
): Promise<Omit<Named, "name"> | null> {
  const doubt = "It is only mentioned, so OMS has not read it.";
  if (kind === "address") {
    if (isHandedOver) return { source: name };
    return ISSUE_ADDRESS.test(name) ? { source: name, doubt } : null;
  }
  const path = attempt(() => pathOf(name, folder));
  if (!path) return null;
  const real = attempt(() => realpathSync(path));
  if (!real) return isHandedOver && LOOKS_LIKE_FILE.test(name) ? { source: path } : null;
  if (isHandedOver && !passesLinkIn(repository.root, path)) return { source: real };
  if (await isCommitted(repository, real)) return kind === "marked" ? { source: real } : null;
  // Whoever wrote the repository chose where its links lead, so the operator may not know what they are handing over.
  if (isHandedOver)
    return { source: real, doubt: "It is a link in the repository to something that is not committed." };
  return statSync(real).isFile() ? { source: real, doubt } : null;
}

function pathOf(name: string, folder: string): string {
  return name.startsWith("file://") ? fileURLToPath(name) : resolve(folder, name.replace(/^~(?=\/)/, homedir()));
}

function passesLinkIn(root: string, path: string): boolean {
  return [...ancestors(path).filter(Boolean), path].some(
    (step) => lstatSync(step).isSymbolicLink() && isInside(realpathSync(dirname(step)), root),
  );
}

/** Whether HEAD holds this very content, since a tracked file can have a password in an uncommitted edit. */
async function isCommitted({ root, gitDir }: Repository, real: string): Promise<boolean> {
  const stats = statSync(real);
  if (!isInside(real, root) || !stats.isFile() || stats.size > MAX_FILE_BYTES) return false;
  const blob = await new Git(gitDir).bytes(["cat-file", "blob", `HEAD:${relative(root, real)}`]).catch(() => null);
  return attempt(() => blob?.equals(readFileSync(real))) ?? false;
}
