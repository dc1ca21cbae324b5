import { existsSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { renderContent } from "../content.ts";
import { type Host, PARTS } from "../hosts/host.ts";
import { HOSTS } from "../hosts/index.ts";
import { NOTE_FOLDERS, privatePath, statePath } from "../places.ts";
import { projectFolder } from "../project/folder.ts";
import { applyChanges } from "./changes.ts";
import { projectChecks } from "./doctor.ts";
import { say } from "./messages.ts";

/** Every file is read and every change worked out before the first is written. Returns the lines to show. */
export function setup(host: Host, cwd: string, inProject: boolean): string[] {
  const content = renderContent(host);
  const parts = host.parts(content, true);
  const changes = [...PARTS.flatMap((part) => parts[part]()), ...host.projectHooks(cwd, inProject ? "join" : "repair")];
  applyChanges(changes);
  const counts = { agents: content.agents.length, skills: content.skills.length, commands: content.commands.length };
  const notices = projectChecks(host, cwd).filter(({ status }) => status !== "ok");
  return [
    say(changes.length === 0 ? "alreadyInstalled" : "installed", { host: host.title, ...counts }),
    ...notices.map(({ detail, fix }) => `${detail} ${fix}`),
  ];
}

export function uninstall(host: Host, cwd: string): string[] {
  const parts = host.parts(renderContent(host), false);
  const changes = [...PARTS.flatMap((part) => parts[part]()), ...host.projectHooks(cwd, "leave")];
  applyChanges(changes);
  const lines = [say(changes.length === 0 ? "notInstalled" : "uninstalled", { host: host.title })];
  // The hosts share a project's state, so it goes with the last of them.
  if (Object.values(HOSTS).some((other) => other.isInstalled())) return lines;
  rmSync(privatePath("bytecode"), { recursive: true, force: true });
  if (!existsSync(statePath(cwd))) return lines;
  removeState(cwd);
  return [...lines, say("stateRemoved", { path: statePath(cwd) })];
}

function removeState(root: string): void {
  const kept: readonly string[] = [...NOTE_FOLDERS, "verify.cmd"];
  const ours = readdirSync(statePath(root)).filter((name) => !kept.includes(name));
  for (const path of [...ours.map((name) => statePath(root, name)), projectFolder(root)]) {
    rmSync(path, { recursive: true, force: true });
  }
  if (readdirSync(statePath(root)).length === 0) rmdirSync(statePath(root));
}
