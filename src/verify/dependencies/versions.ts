// Without a lockfile, an install also depends on what its registry offers at that moment. The package manager is asked
// which versions it would choose, and a stored install serves only while that answer stays the same.
import { join } from "node:path";
import type { Installer, Resolution } from "../../ecosystems/install.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { sha256 } from "../../platform/digest.ts";
import { isDirectPath, readPlainFile } from "../../platform/folders.ts";
import { INSTALLERS } from "../../shell/programs.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { Workbench } from "../workbench.ts";
import { Installation, SetupFailure } from "./install.ts";
import type { Recipe } from "./run-setup.ts";
import { placesOf, type Step, stepsOf } from "./steps.ts";

export interface Versions {
  /** When the package manager gave no answer, this is equal only to itself within one call of the verifier. */
  digest: string;
  isUnreachable?: boolean;
}

export async function versionsOf(context: Context, tree: Tree, { setup, manifests }: Recipe): Promise<Versions> {
  const steps = stepsOf(setup.command, INSTALLERS, manifests).filter((step) => isUnlocked(step, manifests));
  if (context.fresh || steps.length === 0) return { digest: "" };
  const unknown = { digest: sha256(context.store.scratch) };
  const ask = async (bench: Workbench): Promise<Versions> => {
    const installation = new Installation(context, bench, manifests);
    const answers: string[] = [];
    for (const { installer, folder } of steps) {
      const resolution = resolutionOf(installer, within(manifests, folder));
      if (!resolution) return unknown;
      context.progress("dependencies: no lockfile, so asking the registry for its versions");
      await installation.resolve(resolution.command, folder, Boolean(installer.download));
      const path = join(folder, resolution.file);
      const answer = isDirectPath(bench.places.work, path) ? readPlainFile(join(bench.places.work, path)) : null;
      if (answer === null) return unknown;
      answers.push(answer);
    }
    return { digest: sha256(JSON.stringify(answers)) };
  };
  return context.store.once(["versions", tree.digest, setup.command], () =>
    Workbench.during(context, tree, null, ask).catch((error) => {
      if (!(error instanceof SetupFailure)) throw error;
      return { ...unknown, isUnreachable: error.lacksNetwork };
    }),
  );
}

function isUnlocked({ installer, folder }: Step, manifests: Texts): boolean {
  const hasLockfile = (files: Texts): boolean =>
    installer.upgrades?.(files).lockfiles.some((name) => files.has(name)) ?? false;
  return (
    !installer.namesExactVersions &&
    (installer.needed?.(within(manifests, folder)) ?? true) &&
    !placesOf(folder).some((place) => hasLockfile(within(manifests, place)))
  );
}

function resolutionOf({ resolution, relock, upgrades }: Installer, manifests: Texts): Resolution | null {
  if (resolution) return resolution(manifests);
  const own = upgrades?.(manifests);
  return own?.lockfiles[0] ? { command: relock?.(manifests) ?? own.update([]), file: own.lockfiles[0] } : null;
}
