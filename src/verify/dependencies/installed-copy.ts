// The last resort with no registry: a copy of the packages that the operator has installed in their checkout.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { within } from "../../ecosystems/manifest.ts";
import { sha256 } from "../../platform/digest.ts";
import { copyPath, entriesOf, removeFolder, statsOf } from "../../platform/folders.ts";
import { INSTALLERS } from "../../shell/programs.ts";
import { installedFolders } from "../access/downloads.ts";
import type { Context } from "../context.ts";
import type { Dependencies } from "../workbench.ts";
import { ownScriptsOf, type Recipe } from "./run-setup.ts";
import { stepsOf } from "./steps.ts";

export const COPIED_OFFLINE =
  "Setup could not reach its registry, so the checks ran on a copy of the packages installed in your checkout. OMS could not compare them with the lockfile.";

const INSTALLED_HIDDEN = [".bin", ".pnpm", ".store", ".bun", ".deno", ".prisma"];

/** Null when some part of set-up has no such folder. `key` names the install that failed. */
export async function copyOfInstalled(context: Context, recipe: Recipe, key: string): Promise<Dependencies | null> {
  const { checkout, store } = context;
  const { setup, manifests } = recipe;
  const paths: string[] = [];
  for (const step of stepsOf(setup.command, INSTALLERS, manifests)) {
    if (step.installer.needed?.(within(manifests, step.folder)) === false) continue;
    const folders = await installedFolders(checkout, step, manifests);
    if (!folders) return null;
    paths.push(...folders.filter((folder) => !paths.includes(folder)));
  }
  if (!setup.standard || paths.length === 0) return null;

  // The first copy serves until the operator installs again, so that a model cannot pass by editing a package.
  const id = `copy-${sha256(JSON.stringify([key, paths.map((path) => installStamps(join(checkout, path)))]))}`;
  let folder = store.find("dependencies", id);
  if (!folder) {
    const draft = store.newFolder();
    mkdirSync(join(draft, "home"));
    for (const path of paths) await copyPackages(join(checkout, path), join(draft, "work", path));
    folder = store.publish("dependencies", id, draft);
  }
  context.caveat(COPIED_OFFLINE);
  return { id, folder, paths, rebuild: ownScriptsOf(recipe).join(" && ") };
}

/**
 * Tools keep caches in hidden folders here, such as .cache and .vite. Those hold the operator's uncommitted code, with the
 * values of their .env files built in, so only the hidden folders that an install makes are copied.
 */
async function copyPackages(source: string, target: string): Promise<void> {
  await copyPath(source, target);
  for (const entry of entriesOf(target)) {
    const isCache = entry.name.startsWith(".") && entry.isDirectory() && !INSTALLED_HIDDEN.includes(entry.name);
    if (isCache) await removeFolder(join(target, entry.name));
  }
}

/** Package managers rewrite their records, which are the plain files at the top of the folder, in every install. */
function installStamps(folder: string): unknown[] {
  return entriesOf(folder)
    .filter((entry) => entry.isFile())
    .map(({ name }) => [name, statsOf(join(folder, name))?.mtimeMs]);
}
