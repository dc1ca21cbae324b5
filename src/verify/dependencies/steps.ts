// Finds the folder in which `setup` runs each package manager.

import { posix } from "node:path";
import { forEachChild, parse, type SyntaxNode } from "unbash";
import type { Installer } from "../../ecosystems/ecosystem.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { isManifest } from "../../ecosystems/paths.ts";
import { ancestors } from "../../platform/files.ts";
import { shellWord } from "../../platform/text.ts";

export interface Step {
  installer: Installer;
  /** Relative to the root. */
  folder: string;
}

const FOLDER_OPTION = /\s(?:--prefix|--dir|--cwd|--directory|--project|--manifest-path|-C)[= ]["']?([^\s"']+)["']?/;

/** The simple commands of a script that starts in `start`, each with the folder in which it runs. */
export function commandsIn(script: string, start = "."): { text: string; folder: string }[] {
  const commands: { text: string; folder: string }[] = [];
  let current = start;
  const visit = (node: SyntaxNode): void => {
    const outside = current;
    if (node.type !== "Command") forEachChild(node, visit);
    else if (node.name?.value === "cd") {
      const target = node.args.at(-1);
      current = target?.type === "Word" ? posix.join(current, target.value) : ".";
    } else commands.push({ text: script.slice(node.pos, node.end), folder: current });
    if (node.type === "Subshell") current = outside;
  };
  visit(parse(script));
  return commands;
}

/** What `derive` makes of each command of the checks, in that command's folder and with its variables. */
export function commandsFor(
  checks: readonly { run: string; cwd?: string }[],
  derive: (command: string) => string | null,
): string[] {
  return checks
    .flatMap(({ run, cwd }) => commandsIn(run, cwd))
    .flatMap(({ text, folder }) => {
      const [, variables = "", command = ""] = text.match(/^((?:\w+=(?:'[^']*'|"[^"]*"|\S)*\s+)*)(.*)$/s) ?? [];
      const derived = derive(command);
      return derived ? [inFolder(folder, variables ? `(export ${variables}; ${derived})` : derived)] : [];
    });
}

/** The folder that a command's own option moves it to. */
export function folderOption(command: string): string {
  const option = command.match(FOLDER_OPTION)?.[1] ?? ".";
  return posix.join(isManifest(posix.basename(option)) ? posix.dirname(option) : option, ".").replace(/(.)\/$/, "$1");
}

/** What may matter to the commands that follow, which must then share its shell. */
const CHANGES_SHELL = /(^|&& *)((cd|export|source|set|\.) |\w+=)|[;|(\n]/;
const PART = /\(cd (?:'\.\/([^']+)'|(\w[\w./-]*)) && ([^()]+)\)/g;

/** The root's part of `setup`, then each `(cd folder && ...)`, as detection writes a project in a subfolder. */
export function partsOf(setup: string): { command: string; folder: string }[] {
  const rest = setup.replace(PART, "").replace(/^[\s&]+|[\s&]+$/g, "");
  const parts = [...setup.matchAll(PART)].map(([, quoted, bare, command = ""]) => ({
    command,
    folder: quoted ?? bare ?? ".",
  }));
  if (parts.length === 0 || CHANGES_SHELL.test(rest) || !setup.startsWith(rest))
    return [{ command: setup, folder: "." }];
  return [...(rest ? [{ command: rest, folder: "." }] : []), ...parts];
}

export function stepsOf(setup: string, installers: readonly Installer[], manifests: Texts): Step[] {
  return partsOf(setup).flatMap(({ command, folder }) => stepsIn(command, folder, installers, manifests));
}

function stepsIn(setup: string, start: string, installers: readonly Installer[], manifests: Texts): Step[] {
  const steps = commandsIn(setup, start).flatMap(({ text, folder: current }): Step[] => {
    const folder = posix.join(current, folderOption(text)).replace(/\/$/, "");
    const installer = installers.find(({ command }) => command.test(text.replace(FOLDER_OPTION, "")));
    // A folder that only running the command would tell has no manifests under that name.
    return installer ? [{ installer, folder: within(manifests, folder).size > 0 ? folder : "." }] : [];
  });
  // These span several commands, or stand inside a quoted one.
  const unplaced = installers.filter(
    (installer) => installer.command.test(setup) && !steps.some((step) => step.installer === installer),
  );
  return [...steps, ...unplaced.map((installer) => ({ installer, folder: start }))];
}

export function inFolder(folder: string, command: string): string {
  return folder === "." ? command : `(cd ${shellWord(`./${folder}`)} && ${command})`;
}

/** Null with no lockfile. A workspace's member has its lockfile in a folder above. */
export function relockCommand({ installer, folder }: Step, manifests: Texts): string | null {
  for (const place of [folder, ...ancestors(folder).reverse(), "."]) {
    const command = installer.relock?.(within(manifests, place));
    if (command) return inFolder(place, command);
  }
  return null;
}
