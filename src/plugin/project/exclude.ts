// Keeps the hosts' own files out of commits. The rules go in Git's info/exclude, which is this clone's alone.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import type { Files } from "./files.ts";

const rulesFor = (comment: string, paths: readonly string[]): string =>
  [`# oh-my-snow: ${comment}`, ...paths.map((path) => `**/${path}`), ""].join("\n");

const PRIVATE = rulesFor("the hosts' settings and caches, which can hold tokens", defaults.privateHostFiles);
const TEAM = rulesFor(
  "the hosts' own files, kept out of a team's commits until its session ends",
  defaults.notPartOfTheTree,
);

/** These rules stay after the session, which is when the work is committed. */
export async function excludePrivateFiles(root: string, files: Files): Promise<void> {
  if (defaults.privateHostFiles.some((path) => existsSync(join(root, path)))) await setRules(files, PRIVATE, true);
}

/** Snow ends a merge with `git add -A`, which would take in its own settings and worktrees. */
export const excludeForTeam = (files: Files, wanted: boolean): Promise<void> => setRules(files, TEAM, wanted);

async function setRules(files: Files, rules: string, wanted: boolean): Promise<void> {
  const { repository } = await files.layout();
  if (!repository) return;
  const path = join(repository.common, "info", "exclude");
  const text = readIfPresent(path) ?? "";
  if (text.includes(rules) === wanted) return;
  // First in the file, so that it needs no line end before it and the user's own rules outrank it.
  const mode = existsSync(path) ? statSync(path).mode & 0o777 : 0o644;
  writeAtomic(path, wanted ? rules + text : text.replace(rules, ""), mode);
}
