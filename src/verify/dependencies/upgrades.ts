// What is outdated or vulnerable, and the commands that update a lockfile. All of it runs under set-up's rules.

import type { Upgrades } from "../../ecosystems/install.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { OmsError } from "../../platform/errors.ts";
import { shellWord } from "../../platform/text.ts";
import { INSTALLERS } from "../../shell/programs.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { boundedLog } from "../gather/logs.ts";
import { Workbench } from "../workbench.ts";
import { manifestsOf } from "./cache.ts";
import { Installation } from "./install.ts";
import { inFolder, placesOf, stepsOf } from "./steps.ts";

export type RegistryQuestion = "outdated" | "vulnerable";
/** The names of packages, or every one. */
export type Update = readonly string[] | "all";

const MAX_OUTPUT_CHARS = 20_000;
/** It is no option, version, address or path. */
const PACKAGE_NAME = /^@?\w[\w.~-]*(\/\w[\w.~-]*)*$/;

interface LockedProject {
  folder: string;
  lockfile: string;
  upgrades: Upgrades;
  /** Only a package manager that is known to resolve without running code gets the operator's registry logins. */
  mayLogIn: boolean;
}

function lockedProjects(setup: string, manifests: Texts): LockedProject[] {
  const projects = stepsOf(setup, INSTALLERS, manifests).flatMap(({ installer, folder: start }) =>
    placesOf(start)
      .flatMap((folder) => {
        const files = within(manifests, folder);
        const upgrades = installer.upgrades?.(files);
        const lockfile = upgrades?.lockfiles.map((name) => files.get(name)).find((text) => text !== undefined);
        return upgrades && lockfile !== undefined ? { folder, lockfile, upgrades, mayLogIn: !!installer.download } : [];
      })
      .slice(0, 1),
  );
  if (projects.length > 0) return projects;
  throw new OmsError(
    `Set-up (${setup || "none"}) installs from no lockfile that OMS can work with.`,
    "To get another version, change it in the manifest.",
  );
}

/** Each package manager's own answer. Most exit with 1 when they have something to report, so no exit is a failure here. */
export async function askRegistry(context: Context, tree: Tree, question: RegistryQuestion): Promise<string> {
  const setup = context.plan.setup ?? "";
  const manifests = await manifestsOf(tree, setup);
  const projects = lockedProjects(setup, manifests);
  return Workbench.during(context, tree, null, async (bench) => {
    const installation = new Installation(context, bench, manifests);
    const answers = [];
    for (const { folder, upgrades, mayLogIn } of projects) {
      const command = upgrades[question];
      const ran = command && (await installation.ask(command, folder, mayLogIn));
      const output = ran && boundedLog(ran.output, Math.floor(MAX_OUTPUT_CHARS / projects.length)).trim();
      const answer = ran
        ? `${output || "Nothing is listed."}\n[exit ${ran.exit}]`
        : "Its package manager cannot report this.";
      answers.push(`For ${upgrades.lockfiles[0]} in ${folder}:\n${answer}`);
    }
    return answers.join("\n\n");
  });
}

/** A package goes to each project whose lockfile names it. */
export function updateCommands(
  setup: string,
  manifests: Texts,
  update: Update,
): { command: string; mayLogIn: boolean }[] {
  const projects = lockedProjects(setup, manifests);
  const names = update === "all" ? [] : update;
  const isLocked = (name: string, { lockfile }: LockedProject): boolean =>
    PACKAGE_NAME.test(name) && new RegExp(`(?<![\\w@.-])${name.replaceAll(".", "\\.")}(?![\\w.-])`, "i").test(lockfile);
  const unknown = names.filter((name) => !projects.some((project) => isLocked(name, project)));
  if (unknown.length > 0)
    throw new OmsError(
      `No lockfile has a package named ${unknown.join(", ")}.`,
      "Give a name with no version. To add a package or go outside its version range, edit the manifest.",
    );
  return projects.flatMap((project) => {
    const own = names.filter((name) => isLocked(name, project)).map(shellWord);
    if (update !== "all" && own.length === 0) return [];
    return { command: inFolder(project.folder, project.upgrades.update(own)), mayLogIn: project.mayLogIn };
  });
}
