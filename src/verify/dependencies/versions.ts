// Unless a lockfile names every version, an install also depends on what its registry offers at that moment. The package
// manager is asked which versions it would choose, and a stored install serves only while that answer stays the same.
import { join } from "node:path";
import type { Installer, Resolution } from "../../ecosystems/install.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { sha256 } from "../../platform/digest.ts";
import { isDirectPath, readPlainFile } from "../../platform/folders.ts";
import { INSTALLERS } from "../../shell/programs.ts";
import { withoutFolderOption } from "../../shell/wrappers.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { Workbench } from "../workbench.ts";
import { Installation, SetupFailure } from "./install.ts";
import type { Recipe } from "./run-setup.ts";
import { placesOf, type Step, stepsOf } from "./steps.ts";

/** With one of these, a package manager refuses to install anything that its lockfile does not name. */
const FROZEN = / (ci|--(frozen|frozen-lockfile|locked|immutable))( |$)/;

export interface Versions {
  /** Empty when the lockfiles name every version. With no answer, it is equal only to itself within one call. */
  digest: string;
  isUnreachable?: boolean;
}

export async function versionsOf(context: Context, tree: Tree, { setup, manifests }: Recipe): Promise<Versions> {
  const steps = stepsOf(setup.command, INSTALLERS, manifests).flatMap((step) => {
    const command = choosingCommand(step, setup.command, manifests);
    return command === null ? [] : { ...step, command };
  });
  if (context.fresh || steps.length === 0) return { digest: "" };
  const unknown = { digest: sha256(context.store.scratch) };
  const ask = async (bench: Workbench): Promise<Versions> => {
    const { work } = bench.places;
    const installation = new Installation(context, bench, manifests);
    const answers: string[] = [];
    for (const { installer, folder, command } of steps) {
      const isDownload = installation.downloadsFirst && Boolean(installer.download);
      const resolution = resolutionOf(installer, within(manifests, folder), command, !isDownload);
      if (!resolution) return unknown;
      context.progress("dependencies: looking for new releases");
      await installation.resolve(resolution.command, folder, isDownload);
      // A workspace's member has its lockfile in a folder above.
      const [answer] = placesOf(folder)
        .flatMap((place) => resolution.files.map((name) => join(place, name)))
        .flatMap((path) => {
          const text = isDirectPath(work, path) ? readPlainFile(join(work, path)) : null;
          return text === null ? [] : { path, text };
        });
      if (!answer) return unknown;
      if (answer.text !== manifests.get(answer.path)) answers.push(answer.text);
    }
    return { digest: answers.length > 0 ? sha256(JSON.stringify(answers)) : "" };
  };
  return context.store.once(["versions", tree.digest, setup.command], () =>
    Workbench.during(context, tree, null, ask).catch((error) => {
      if (!(error instanceof SetupFailure)) throw error;
      return { ...unknown, isUnreachable: error.lacksNetwork };
    }),
  );
}

/** The step's words in `setup`, or null if they leave it no choice of versions. */
function choosingCommand({ installer, folder }: Step, setup: string, manifests: Texts): string | null {
  if (installer.namesExactVersions || installer.needed?.(within(manifests, folder)) === false) return null;
  const uses = withoutFolderOption(setup.split(" ")).join(" ").match(new RegExp(installer.command, "g")) ?? [""];
  return uses.find((words) => !FROZEN.test(words)) ?? null;
}

function resolutionOf(installer: Installer, manifests: Texts, command: string, mayRunCode: boolean): Resolution | null {
  if (installer.resolution) return installer.resolution({ manifests, command, mayRunCode });
  const upgrades = installer.upgrades?.(manifests);
  if (!upgrades) return null;
  // A download writes the lockfile too, and is the one command that is known to be safe with a login.
  const writesLockfile = mayRunCode ? installer.relock : installer.download;
  return { command: writesLockfile?.(manifests) ?? upgrades.update([]), files: upgrades.lockfiles };
}
