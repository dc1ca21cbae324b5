// Changes to how a candidate is checked. Only the operator can approve these.

import type { Verification } from "../../campaign/verification.ts";
import { named } from "../../ecosystems/manifest.ts";
import {
  byGlob,
  isConfiguration,
  isInstallConfiguration,
  isLockfile,
  isManifest,
  isRunnerShadow,
} from "../../ecosystems/paths.ts";
import { collect, combine } from "../../ecosystems/registry.ts";
import { hostsIn, type Scope } from "../../ecosystems/sealed-parts.ts";
import { isUpgrade } from "../../ecosystems/upgrades.ts";
import { sha256 } from "../../platform/digest.ts";
import { isInside } from "../../platform/files.ts";
import { clip, printable, shellWord } from "../../platform/text.ts";
import { SCRIPTS } from "../../shell/called.ts";
import type { Unfollowed } from "../../shell/follow.ts";
import { composedEntry, type Tree, type TreeEntry, LINK_MODE } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { reachOf, setupReachOf } from "./commands.ts";
import { type Inheritance, inheritanceOf } from "./inherited.ts";
import { runsOutsideSandbox } from "./tool-files.ts";
import { membershipChanges } from "./workspaces.ts";

const MAX_DIFF_CHARS = 60_000;

/** Whatever puts one of these on PATH runs in place of every check. */
const ALWAYS_RUN = ["node", "npm", "npx", "pnpm", "yarn", "sh", "bash", "env"];

/** In a settings file, the line that pins a pre-commit hook, or that names the schema of a tool's version. */
const VERSION_LINE = /^\s*(rev|"\$schema"):/;

const comparisonFor = byGlob(combine(({ seal }) => seal?.parts));

export interface ConfigurationChange {
  path: string;
  install: boolean;
  /** Null when the whole file is configuration. */
  lines: string[] | null;
  /** It only raises versions of tools. */
  isUpgrade?: boolean;
}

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

export async function configurationChanges(
  paths: readonly string[],
  base: Tree,
  candidate: Tree,
  scope: SealScope,
  isNew: (path: string) => boolean,
): Promise<ConfigurationChange[]> {
  const inParts = paths.filter((path) => comparisonFor(path) || isLockfile(path));
  const [before, after] = [await base.texts(inParts), await candidate.texts(inParts)];
  const inherited = await inheritanceOf(base, scope.checkFiles);
  const inheritedNow = await inheritanceOf(candidate, scope.checkFiles);
  const { dropped, deleted } = await membershipChanges(base, candidate);
  const edits = paths.flatMap((path): ConfigurationChange[] => {
    const isInherited = inherited.files.has(path) || inheritedNow.files.has(path);
    // A deleted member's own settings have nothing left to check.
    if (deleted.some((folder) => isInside(path, folder)) && !isInherited) return [];
    const isLink = [base, candidate].some((tree) => tree.files.get(path)?.mode === LINK_MODE);
    if (inParts.includes(path) && isLink) return [{ path, install: true, lines: null }];
    if (inParts.includes(path)) {
      const change = { before: before.get(path) ?? "", after: after.get(path) ?? "", isNew: isNew(path) };
      return comparisonFor(path)?.(change, scope).map((part) => ({ path, ...part })) ?? [];
    }
    if (runsInSetup(path, scope)) return [{ path, install: true, lines: null }];
    const shadows = isRunnerShadow(path) && !base.paths.some(isRunnerShadow);
    return isConfiguration(path) || shadows || scope.checkFiles.has(path) || isInherited || runsOutsideSandbox(path)
      ? [{ path, install: false, lines: null }]
      : [];
  });
  for (const edit of edits)
    if (!edit.lines && !edit.install && /\.(jsonc?|ya?ml)$/.test(edit.path))
      edit.isUpgrade = await onlyRaisesVersions(edit.path, base, candidate);
  return [
    ...edits,
    ...redirections(inherited, inheritedNow).filter(({ path }) => paths.includes(path)),
    ...dropped.map(({ folder, listedIn }) => ({
      path: listedIn,
      install: false,
      lines: [`-workspace member ${folder}`],
    })),
  ];
}

async function onlyRaisesVersions(path: string, base: Tree, candidate: Tree): Promise<boolean> {
  const linesIn = async (tree: Tree): Promise<string[]> => (await tree.texts([path])).get(path)?.split(/\r?\n/) ?? [];
  const [before, after] = [await linesIn(base), await linesIn(candidate)];
  const isSameOrRaised = (line: string, index: number): boolean =>
    line === after[index] || (VERSION_LINE.test(line) && isUpgrade([`-${line}`, `+${after[index]}`]));
  return before.length === after.length && before.every(isSameOrRaised);
}

/** Names of shared configurations that lead to other files than they did. */
function redirections(before: Inheritance, after: Inheritance): ConfigurationChange[] {
  return [...after.links].flatMap(([name, { manifest, targets }]) => {
    const [old, current] = [before.links.get(name)?.targets.join(", "), targets.join(", ")];
    return old === undefined || old === current
      ? []
      : [{ path: manifest, install: false, lines: [`-${name}: ${old}`, `+${name}: ${current}`] }];
  });
}

function runsInSetup(path: string, { installFiles }: SealScope): boolean {
  return isInstallConfiguration(path) || installFiles.has(path);
}

/** The id depends on the sealed parts alone, so an approval holds for a later attempt that makes the same change. */
export async function approvalFor(
  changes: readonly ConfigurationChange[],
  base: Tree,
  candidate: Tree,
): Promise<NonNullable<Verification["approval"]>> {
  const id = sha256(
    JSON.stringify(
      changes.map(({ path, lines }) => [path, lines ?? [base, candidate].map((tree) => tree.files.get(path)?.id)]),
    ),
  );
  const pieces = [`Changed: ${[...new Set(changes.map(({ path }) => path))].join(", ")}`];
  const unconfined = changes.map(({ path }) => path).filter(runsOutsideSandbox);
  if (unconfined.length > 0) pieces.push(`Your own tools run these, outside any sandbox: ${unconfined.join(", ")}`);
  const share = Math.max(1000, MAX_DIFF_CHARS / changes.length);
  for (const { path, lines } of changes.slice(0, MAX_DIFF_CHARS / 1000)) {
    const diff = [
      "diff-tree",
      "-p",
      "--text",
      "--no-ext-diff",
      "--no-textconv",
      base.commit,
      candidate.commit,
      "--",
      `:(literal)${path}`,
    ];
    const text = lines ? [`--- a/${path}`, `+++ b/${path}`, ...lines].join("\n") : await base.git.text(diff);
    pieces.push(
      text.length > share
        ? `${clip(text, share)}\n[Cut. Read the rest with: git diff ${base.commit} ${candidate.commit}]`
        : text,
    );
  }
  return { id: id.slice(0, 16), diff: printable(pieces.join("\n")) };
}

/** A worker's files with the base's install scripts and registry settings, so that its own code never has the network. */
export async function withTrustedSetup(context: Context, base: Tree | null, tree: Tree): Promise<Tree> {
  if (base === null) return tree;
  const scope = await sealScopeOf(context, base, tree);
  const changed = base.differences(tree);
  const before = await base.texts(changed.filter(isManifest));
  const after = await tree.texts(changed.filter(isManifest));
  // A manifest that is a program may still gain a package.
  const changesOnlyData = (path: string): boolean => {
    const change = { before: before.get(path) ?? "", after: after.get(path) ?? "", isNew: false };
    const isPlain = after.has(path) && tree.files.get(path)?.mode !== LINK_MODE;
    return isPlain && comparisonFor(path)?.(change, scope).some(({ install }) => install) === false;
  };
  const reverted = changed.filter((path) => runsInSetup(path, scope) && !changesOnlyData(path));
  const edits = new Map<string, TreeEntry | null>(reverted.map((path) => [path, base.files.get(path) ?? null]));
  for (const { manifest, read, write } of SCRIPTS) {
    for (const [path, text] of named(after, manifest)) {
      const [old, current] = [read(before.get(path) ?? ""), read(text)];
      const edited = [...scope.installScripts].filter((name) => old[name] !== current[name]);
      if (edited.length > 0 && !reverted.includes(path))
        edits.set(path, composedEntry(path, write(text, Object.fromEntries(edited.map((name) => [name, old[name]])))));
    }
  }
  return tree.with(edits);
}
