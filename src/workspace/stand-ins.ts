// Some sandboxes refuse to start when a certain folder of the worktree is a link. While a worker runs in one, a real folder
// stands in for the link. It holds a link to each entry of the target, and no snapshot takes notice of it.
import { existsSync, mkdirSync, readlinkSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { isInside } from "../platform/files.ts";
import { entriesOf, statsOf } from "../platform/folders.ts";
import type { Worktree } from "./worktree.ts";

/** `names` are at the worktree's root. Those that are no links stay as they are. */
export function replaceLinks(worktree: Worktree, names: readonly string[]): void {
  restoreLinks(worktree);
  const root = realpathSync(worktree.path);
  const links = names
    .map((name) => ({ name, path: join(root, name) }))
    .filter(({ path }) => statsOf(path)?.isSymbolicLink())
    .map((link) => ({ ...link, target: existsSync(link.path) ? realpathSync(link.path) : null }));
  if (links.length === 0) return;
  // The record comes first, so that the links can be put back after a kill at any point.
  worktree.replacedLinks = Object.fromEntries(links.map(({ name, path }) => [name, readlinkSync(path)]));
  for (const { path, target } of links) {
    rmSync(path);
    mkdirSync(path);
    if (!target || !isInside(target, root) || !statsOf(target)?.isDirectory()) continue;
    for (const { name } of entriesOf(target)) symlinkSync(relative(path, join(target, name)), join(path, name));
  }
}

export function restoreLinks(worktree: Worktree): void {
  const links = Object.entries(worktree.replacedLinks);
  for (const [name, target] of links) {
    rmSync(join(worktree.path, name), { recursive: true, force: true });
    symlinkSync(target, join(worktree.path, name));
  }
  if (links.length > 0) worktree.replacedLinks = {};
}
