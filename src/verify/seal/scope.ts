// What the plan's commands reach: the scripts, files and programs that the seal must cover.

import { isInstallConfiguration, isManifest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { hostsIn, type Scope } from "../../ecosystems/sealed-parts.ts";
import { shellWord } from "../../platform/text.ts";
import type { Unfollowed } from "../../shell/follow.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { reachOf, setupReachOf } from "./commands.ts";

/** Whatever puts one of these on PATH runs in place of every check. */
const ALWAYS_RUN = ["node", "npm", "npx", "pnpm", "yarn", "sh", "bash", "env"];

export interface SealScope extends Scope {
  /** Files that the checks execute or load. */
  checkFiles: ReadonlySet<string>;
  /** Files that `setup` executes or loads. */
  installFiles: ReadonlySet<string>;
  /** Commands that could not be followed, and for which every script is sealed. */
  unfollowed: Unfollowed[];
}

/** Reads both trees, since a candidate can add what the commands would then run. */
export async function sealScopeOf({ plan, registry }: Context, base: Tree, candidate: Tree): Promise<SealScope> {
  // A variable may name a file to load, as NODE_OPTIONS and BASH_ENV do.
  const variables = Object.entries(plan.env)
    .map(([name, value]) => `${name}=${shellWord(value)}\n`)
    .join("");
  const commands = [
    ...plan.checks.map(({ run, cwd = "." }) => ({ folder: cwd, text: variables + run })),
    { folder: ".", text: plan.format ?? "" },
  ];
  const setups = [await setupReachOf(base, plan.setup), await setupReachOf(candidate, plan.setup)];
  const reaches = [await reachOf(base, commands), await reachOf(candidate, commands)];
  const manifests = await base.texts(base.paths.filter(isManifest));
  const settings = collect(({ install }) => install?.interpolatedFiles).map((path) => manifests.get(path));
  const { open } = registry(manifests, base);
  return {
    scripts: new Set(reaches.flatMap(({ scripts }) => [...scripts])),
    words: new Set([...ALWAYS_RUN, ...reaches.flatMap(({ words }) => [...words])]),
    hasSetup: plan.setup !== null,
    manifests,
    hosts: hostsIn([...Object.values(open.env), ...Object.values(open.files), ...settings].join("\n")),
    checkFiles: new Set(reaches.flatMap(({ files }) => [...files])),
    installScripts: new Set(setups.flatMap(({ scripts }) => [...scripts])),
    installFiles: new Set(setups.flatMap(({ files }) => [...files])),
    unfollowed: [
      ...new Map([...setups, ...reaches].flatMap((one) => one.unfollowed).map((one) => [one.command, one])).values(),
    ],
  };
}

export function runsInSetup(path: string, { installFiles }: SealScope): boolean {
  return isInstallConfiguration(path) || installFiles.has(path);
}
