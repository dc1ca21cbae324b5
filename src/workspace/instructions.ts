// The files in which a repository tells agents how to work. Tracked ones come from a commit, so no worker can write them.
import { realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { isInside } from "../platform/files.ts";
import { readPlainFile, walk } from "../platform/folders.ts";
import { anywhere } from "../platform/glob.ts";
import { Git } from "./git.ts";
import type { Repository } from "./repository.ts";

const MAX_FILES = 500;
const MAX_FILE_BYTES = 1024 * 1024;
/** As in Claude Code. */
const MAX_IMPORT_HOPS = 5;
const CODE = /^ *(`{3,}|~{3,})[\s\S]*?^ *\1|`[^`\n]*`/gm;
const IMPORT = /(?<=^|\s)@((?:\\ |\S)+)/g;

const isInstructions = anywhere(["AGENTS{,.override}.md", "CLAUDE{,.local}.md", ".claude/rules/**/*.md"]);
const isForeign = anywhere(["{node_modules,vendor,third_party,fixtures,__fixtures__,testdata}/**"]);

export interface Instructions {
  path: string;
  /** The folder to which it applies. "." is the whole repository. */
  folder: string;
  text: string;
}

/** Those of the root first, each followed by the files that it imports. A text that several files share comes once. */
export async function readInstructions({ root, gitDir }: Repository, commit: string): Promise<Instructions[]> {
  const git = new Git(gitDir);
  const [tracked, untracked] = await Promise.all([
    git.list(["ls-tree", "-r", "-z", "--name-only", commit]).then((paths) => new Set(paths)),
    git.list(["ls-files", "-z", "--others", "--directory"], { workTree: root }),
  ]);
  const local = untracked.flatMap((path) => {
    if (!path.endsWith("/")) return [path];
    if (!/(^|\/)\.claude\/(rules\/.*)?$/.test(path)) return [];
    return walk(root, (inner) => /(^|\/)\.claude\/rules(\/|$)/.test(inner), path.slice(0, -1));
  });
  const depthOf = (path: string): number => ownerOf(path).replace(/^\.$/, "").split("/").filter(Boolean).length;
  const starts = [...new Set([...tracked, ...local])]
    .filter((path) => isInstructions(path) && !isForeign(path))
    .sort((one, other) => depthOf(one) - depthOf(other))
    .slice(0, MAX_FILES);

  const found: Instructions[] = [];
  const seen = new Set<string>();
  const add = async (path: string, folder: string, hops: number): Promise<void> => {
    if (seen.has(path) || seen.size >= MAX_FILES * 2 || path.includes("\n")) return;
    seen.add(path);
    const isLocal = !tracked.has(path);
    const raw = !isLocal ? await committed(git, commit, path) : hops === 0 ? own(root, path) : imported(root, path);
    const text = raw?.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
    if (!text?.trim() || text.includes("\0")) return;
    if (!found.some((other) => other.text === text && other.folder === folder)) found.push({ path, folder, text });
    if (hops === MAX_IMPORT_HOPS) return;
    for (const name of importsOf(text)) {
      const target = posix.join(posix.dirname(path), name);
      // Only a file of the operator's own may bring in another that Git does not track.
      const mayImport = isLocal || tracked.has(target);
      if (mayImport && !/^[/~]/.test(name) && !target.startsWith("../")) await add(target, folder, hops + 1);
    }
  };
  for (const path of starts) await add(path, ownerOf(path), 0);
  return found;
}

function ownerOf(path: string): string {
  return posix.dirname(path.replace(/(^|\/)\.claude\/.*/, "$1.claude"));
}

/** A mention at the end of a sentence is tried with and without its punctuation. */
function importsOf(text: string): string[] {
  return [...text.replace(CODE, "").matchAll(IMPORT)].flatMap(([, name = ""]) => {
    const path = name.replaceAll("\\ ", " ").replace(/#.*/, "");
    return [path, path.replace(/[.,;:!?)]+$/, "")];
  });
}

async function committed(git: Git, commit: string, path: string): Promise<string | null> {
  const input = `${commit}:${path}\n`;
  const blob = await git.text(["cat-file", "--batch=%(objecttype)", "--follow-symlinks"], { input });
  return blob.startsWith("blob\n") ? blob.slice("blob\n".length) : null;
}

/** The operator put it there, so it may be a link to wherever they keep such files. */
function own(root: string, path: string): string | null {
  const file = join(root, path);
  return statSync(file, { throwIfNoEntry: false })?.isFile() ? readPlainFile(realpathSync(file), MAX_FILE_BYTES) : null;
}

/** Only Markdown inside the checkout, so that a stray `@.env` sends no secret to a model. */
function imported(root: string, path: string): string | null {
  try {
    const file = realpathSync(join(root, path));
    return isInside(file, root) && file.endsWith(".md") ? readPlainFile(file, MAX_FILE_BYTES) : null;
  } catch {
    return null;
  }
}
