// Finds the folder in which `setup` runs each package manager.

import type { Installer } from "../../ecosystems/install.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { ancestors } from "../../platform/files.ts";
import { shellWord } from "../../platform/text.ts";
import { folderOf } from "../../shell/follow.ts";
import { linksOf, pathFrom, readScript, UNKNOWN } from "../../shell/script.ts";
import { unwrap, withoutFolderOption } from "../../shell/wrappers.ts";

export interface Step {
  installer: Installer;
  /** Relative to the root. */
  folder: string;
}

/** What `derive` makes of each command of the checks, in that command's folder and with its variables. */
export function commandsFor(
  checks: readonly { run: string; cwd?: string }[],
  derive: (command: string) => string | null,
): string[] {
  return checks
    .flatMap(({ run, cwd }) => readScript(run, cwd).commands)
    .flatMap(({ written, words, assignments, cwd: start }) => {
      const { inner, cwd } = unwrap(words, start);
      const derived = derive(written.join(" ")) ?? derive(written.slice(-inner.length).join(" "));
      if (!derived || cwd.includes(UNKNOWN)) return [];
      return inFolder(cwd, assignments.length > 0 ? `(export ${assignments.join(" ")}; ${derived})` : derived);
    });
}

/** The root's part of `setup`, then each `(cd folder && ...)`, as detection writes a project in a subfolder. */
export function partsOf(setup: string): { command: string; folder: string }[] {
  const links = linksOf(setup);
  const parts = links.flatMap(({ subshell }) => {
    const [first, ...rest] = linksOf(subshell ?? "");
    const [program, folder = UNKNOWN] = readScript(first?.text ?? "").commands[0]?.words ?? [];
    const isPart = program === "cd" && rest.length > 0 && /^(\w|\.\/)[^\0]*$/.test(folder);
    return isPart ? { command: rest.map(({ text }) => text).join(" && "), folder: pathFrom(".", folder) } : [];
  });
  const own = links.slice(0, links.length - parts.length);
  const command = own.map(({ text }) => text).join(" && ");
  const { commands, assigned } = readScript(command);
  // What changes the shell may matter to the commands that follow, which must then share it.
  const changesShell = assigned.length > 0 || commands.some(({ words }) => /^(cd|source|set|\.)$/.test(words[0] ?? ""));
  if (parts.length === 0 || changesShell || own.some(({ subshell }) => subshell))
    return [{ command: setup, folder: "." }];
  return [...(command ? [{ command, folder: "." }] : []), ...parts];
}

export function stepsOf(setup: string, installers: readonly Installer[], manifests: Texts): Step[] {
  return partsOf(setup).flatMap(({ command, folder }) => stepsIn(command, folder, installers, manifests));
}

function stepsIn(setup: string, start: string, installers: readonly Installer[], manifests: Texts): Step[] {
  const steps = readScript(setup, start).commands.flatMap(({ words, written, cwd }): Step[] => {
    const folder = folderOf(words, cwd);
    const installer = installers.find(({ command }) => command.test(withoutFolderOption(written).join(" ")));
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

/** Where a step's lockfile may be, nearest first. A workspace's member has it in a folder above. */
export function placesOf(folder: string): string[] {
  return [folder, ...ancestors(folder).reverse(), "."];
}

/** Null with no lockfile. */
export function relockCommand({ installer, folder }: Step, manifests: Texts): string | null {
  for (const place of placesOf(folder)) {
    const command = installer.relock?.(within(manifests, place));
    if (command) return inFolder(place, command);
  }
  return null;
}
