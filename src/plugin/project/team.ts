// What a team needs of the host and of Git, for as long as it works and no longer.
import { join } from "node:path";
import { HOSTS } from "../hosts/index.ts";
import { applyChanges } from "../install/changes.ts";
import { JsonFile } from "../install/json-file.ts";
import { excludeForTeam } from "./exclude.ts";
import type { Project } from "./project.ts";

export async function formTeam(project: Project, teamName: string): Promise<void> {
  const isNew = (await beginTeam(project)) && project.host.teamSetting.needsMessage;
  project.changeSession((session) => [{ type: "team-set", teamName, awaitsTools: isNew || session.awaitsTeamTools }]);
}

/** Returns whether the host's setting had to be changed. */
async function beginTeam(project: Project): Promise<boolean> {
  const { host, root } = project;
  await excludeForTeam(project.files, true);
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
  await excludeForTeam(project.files, false);
}
