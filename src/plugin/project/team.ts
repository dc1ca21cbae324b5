// What a team needs of the host and of Git, for as long as it works and no longer.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import { HOSTS } from "../hosts/index.ts";
import { applyChanges } from "../install/changes.ts";
import { JsonFile } from "../install/json-file.ts";
import type { Project } from "./project.ts";

const EXCLUDED = [
  "# oh-my-snow: the hosts' own files, kept out of a team's commits until its session ends",
  ...defaults.notPartOfTheTree.map((path) => `**/${path}`),
  "",
].join("\n");

/** Returns whether the host's setting had to be changed. */
export async function beginTeam(project: Project): Promise<boolean> {
  const { host, root } = project;
  await excludeHostFiles(project, true);
  if (project.state().teamSetting?.host !== host.name) restoreTeamSetting(project);
  const { file: name, path, value } = host.teamSetting;
  const file = new JsonFile(join(root, name));
  const previous = file.at(path);
  if (previous === value) return false;
  file.set(path, value);
  // Recorded first, so that no crash leaves the setting changed and forgotten.
  project.change(() => [{ type: "team-setting-kept", setting: { host: host.name, previous } }]);
  applyChanges(file.changes());
  return true;
}

/** Puts back what `beginTeam` changed, unless the user has changed it since. */
export function restoreTeamSetting(project: Project): void {
  const kept = project.state().teamSetting;
  const host = Object.values(HOSTS).find(({ name }) => name === kept?.host);
  if (!kept || !host) return;
  const { file: name, path, value } = host.teamSetting;
  const file = new JsonFile(join(project.root, name));
  if (file.at(path) === value) file.set(path, kept.previous);
  applyChanges(file.changes());
  project.change(() => [{ type: "team-setting-kept", setting: null }]);
}

export async function endTeam(project: Project): Promise<void> {
  restoreTeamSetting(project);
  await excludeHostFiles(project, false);
}

/** Snow ends a merge with `git add -A`, which would take in its own settings and worktrees. */
async function excludeHostFiles({ files }: Project, wanted: boolean): Promise<void> {
  const { repository } = await files.layout();
  if (!repository) return;
  const path = join(repository.common, "info", "exclude");
  const text = readIfPresent(path) ?? "";
  if (text.includes(EXCLUDED) === wanted) return;
  // First in the file, so that it needs no line end before it and the user's own rules outrank it.
  const mode = existsSync(path) ? statSync(path).mode & 0o777 : 0o644;
  writeAtomic(path, wanted ? EXCLUDED + text : text.replace(EXCLUDED, ""), mode);
}
