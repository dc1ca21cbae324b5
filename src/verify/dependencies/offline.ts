// A set-up that cannot reach its registry is run again with no network, on downloads that the operator already has.

import { join } from "node:path";
import { within } from "../../ecosystems/manifest.ts";
import { isManifest } from "../../ecosystems/paths.ts";
import { INSTALLERS } from "../../shell/programs.ts";
import type { Tree } from "../../workspace/tree.ts";
import { cachedDownloads } from "../access/downloads.ts";
import type { Context } from "../context.ts";
import { type Borrowed, SetupFailure } from "./install.ts";
import { type Recipe, runSetup, type SetupResult } from "./run-setup.ts";
import { stepsOf } from "./steps.ts";

export const INSTALLED_OFFLINE =
  "Setup could not reach its registry, so it ran offline, on the locked packages in this machine's package cache.";

/** As `runSetup`. If the second run fails too, the outage is thrown, so that no change is blamed for what a cache lacks. */
export async function runSetupOrBorrow(
  { context, trusted, recipe }: { context: Context; trusted: Tree; recipe: Recipe },
  tree: Tree,
  pinned: readonly string[],
): Promise<SetupResult> {
  try {
    return await runSetup(context, tree, recipe, pinned);
  } catch (outage) {
    const borrowed = outage instanceof SetupFailure && outage.lacksNetwork && (await borrow(context, trusted, recipe));
    if (!borrowed) throw outage;
    context.progress("setup: the registry cannot be reached, so the package cache is used");
    const result = await runSetup(context, tree, { ...recipe, borrowed }, pinned).catch((error) => {
      throw error instanceof SetupFailure ? outage : error;
    });
    if ("failure" in result) throw outage;
    // A spoiled install serves this call alone, so the next one tries the registry again.
    return { ...result, isSpoiled: true, isOffline: true };
  }
}

async function borrow({ checkout }: Context, trusted: Tree, { setup, manifests }: Recipe): Promise<Borrowed | null> {
  const baseManifests = await trusted.texts(trusted.paths.filter(isManifest));
  const borrowed: Borrowed = { tmp: new Map(), work: new Map() };
  for (const step of stepsOf(setup.command, INSTALLERS, manifests)) {
    const own = within(manifests, step.folder);
    if (step.installer.needed?.(own) === false) continue;
    const downloads = await cachedDownloads(checkout, step, manifests, baseManifests);
    if (!downloads) return null;
    for (const [path, content] of downloads) borrowed.tmp.set(path, content);
    for (const [name, text] of Object.entries(step.installer.cache?.offlineManifests(own) ?? {}))
      borrowed.work.set(join(step.folder, name), text);
  }
  return borrowed.tmp.size > 0 ? borrowed : null;
}
