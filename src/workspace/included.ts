// .worktreeinclude: ignored files that a new checkout should have. It has the syntax of .gitignore.
import { statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, OmsError } from "../platform/errors.ts";
import { ancestors, readUnicode } from "../platform/files.ts";
import { matcher } from "../platform/glob.ts";
import { Git } from "./git.ts";
import { gitDirOf } from "./repository.ts";

export const INCLUDE_FILE = ".worktreeinclude";
const MAX_PATTERNS = 1000;
const MAX_FILES = 10_000;

/** What Git ignores in `checkout`. A folder that is ignored whole stands for all in it, and ends in a slash. */
export async function ignoredIn(checkout: string): Promise<string[]> {
  const gitDir = gitDirOf(checkout);
  const args = ["ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard"];
  return gitDir === null ? [] : new Git(gitDir).list(args, { workTree: checkout });
}

/** The files of `checkout` that Git ignores and that the .worktreeinclude in `folder` matches, less those to `skip`. */
export async function includedFiles(
  folder: string,
  checkout: string,
  skip: (path: string) => boolean,
): Promise<string[]> {
  const patterns = readPatterns(join(folder, INCLUDE_FILE));
  const gitDir = gitDirOf(checkout);
  if (patterns.length === 0 || gitDir === null) return [];
  const list = (...flags: string[]): Promise<string[]> =>
    new Git(gitDir).list(["ls-files", "-z", "--others", "--ignored", ...flags], { workTree: checkout });
  const rules = patterns.map((pattern) => `--exclude=${pattern}`);
  const [matched, matchedWhole, ignored] = await Promise.all([
    list(...rules),
    list("--directory", ...rules).then((paths) => new Set(paths)),
    ignoredIn(checkout).then((paths) => new Set(paths)),
  ]);
  const files = matched.filter((path) => {
    const folders = ancestors(path);
    if (path.startsWith(".oms/") || [...folders, path].some(skip)) return false;
    if (!statSync(join(checkout, path), { throwIfNoEntry: false })?.isFile()) return false;
    if (ignored.has(path)) return true;
    const hidden = folders.findLast((name) => ignored.has(`${name}/`));
    if (hidden === undefined) return false;
    const isMatched = [...ancestors(hidden), hidden].some((name) => matchedWhole.has(`${name}/`));
    return isMatched || patterns.some((pattern) => leadsInto(pattern, hidden));
  });
  if (files.length <= MAX_FILES) return files;
  throw new OmsError(
    `.worktreeinclude matches more than ${MAX_FILES} files.`,
    'Narrow it, and have "setup" in .oms.json make the rest.',
  );
}

/** As in Claude Code, a folder that is ignored whole is searched only for a pattern that names the way into it. */
function leadsInto(pattern: string, folder: string): boolean {
  const parts = pattern.replace(/^\//, "").split("/").filter(Boolean);
  const names = folder.split("/");
  const fits = (part = "*", name = ""): boolean => matcher([part])(name);
  if (parts[0] === "**") return names.some((name) => fits(parts[1], name));
  if (parts.length < 2) return false;
  const fixed = parts.includes("**") ? parts.indexOf("**") : parts.length;
  return names.slice(0, fixed).every((name, at) => fits(parts[at], name));
}

function readPatterns(file: string): string[] {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  try {
    const lines = readUnicode(file).split(/\r?\n/);
    const patterns = lines.map((line) => line.replace(/(?<!\\) +$/, "")).filter((line) => /^[^#]/.test(line));
    if (patterns.length > MAX_PATTERNS) throw new Error(`it has more than ${MAX_PATTERNS} patterns`);
    return patterns;
  } catch (error) {
    throw new OmsError(`.worktreeinclude cannot be used: ${messageOf(error)}`, "Save it as UTF-8, one pattern a line.");
  }
}
