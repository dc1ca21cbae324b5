// Tells a file that the operator wrote from one that came with the repository, with a change, or from a model.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { statsOf } from "../../platform/folders.ts";
import { Git } from "../../workspace/git.ts";
import { gitDirOf } from "../../workspace/repository.ts";
import { LINK_MODE, type Tree } from "../../workspace/tree.ts";
import type { Trust } from "./gate.ts";

/** A model that has worked under the plugin has edited the checkout itself, so it may have written any file there. */
const PLUGIN_STATE = ".snow/oms-state";

/** Those of `names`, files at the root of the checkout, whose wishes need no question. */
export async function ownFilesOf(
  checkout: string,
  base: Tree,
  names: readonly string[],
  rule: Trust["ownFiles"],
): Promise<string[]> {
  if (!rule || existsSync(join(checkout, PLUGIN_STATE))) return [];
  const own: string[] = [];
  for (const name of names) if (await isLocalFile(checkout, base, name, rule)) own.push(name);
  return own;
}

/**
 * Whether a file at the root of the checkout is no part of any commit or change. When the working tree itself is the
 * change, an untracked file belongs to it, so the rule is then "ignored".
 */
export async function isLocalFile(
  checkout: string,
  base: Tree,
  name: string,
  rule: NonNullable<Trust["ownFiles"]>,
): Promise<boolean> {
  const gitDir = gitDirOf(checkout);
  if (!gitDir || !statsOf(join(checkout, name))) return false;
  const git = new Git(gitDir);
  const place = { workTree: checkout };
  // The file system may ignore letter case, so that a committed ".NPMRC" answers to this name.
  const listed = await git.list(["ls-files", "-z", "--with-tree=HEAD", "--", `:(icase,literal)${name}`], place);
  if (listed.length > 0) return false;
  if (rule === "untracked") return true;
  const match = await git.optional(["check-ignore", "-v", "-z", "--stdin"], { ...place, input: `${name}\0` });
  const [source, , pattern] = match?.split("\0") ?? [];
  if (!pattern || pattern.startsWith("!")) return false;
  // The change itself may have written the rule that hides the file.
  const rules = (await base.texts([".gitignore"])).get(".gitignore") ?? "";
  return source !== ".gitignore" || rules.split("\n").some((line) => line.trim() === pattern);
}

export async function trackedLinks(checkout: string): Promise<string[]> {
  const gitDir = gitDirOf(checkout);
  const entries = gitDir ? await new Git(gitDir).list(["ls-files", "-z", "--stage"], { workTree: checkout }) : [];
  return entries.filter((entry) => entry.startsWith(LINK_MODE)).map((entry) => entry.slice(entry.indexOf("\t") + 1));
}
