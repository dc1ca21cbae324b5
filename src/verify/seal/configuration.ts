// Changes to how a candidate is checked. Only the operator can approve these.
import { posix } from "node:path";
import type { Verification } from "../../campaign/verification.ts";
import { at, jsonTable, named, table, tomlTable } from "../../ecosystems/ecosystem.ts";
import { DEPENDENCY_TABLES } from "../../ecosystems/node.ts";
import { sha256 } from "../../platform/digest.ts";
import { isInside } from "../../platform/files.ts";
import { clip, printable } from "../../platform/text.ts";
import { composedEntry, type Tree, type TreeEntry } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { readRegistry } from "../dependencies/registry.ts";
import { isConfiguration, isInstallConfiguration, isLockfile, isManifest, isRunnerShadow } from "../paths.ts";
import { reachOf, setupReachOf } from "./commands.ts";
import { type Inheritance, inheritanceOf } from "./inherited.ts";
import { changedLocks, hostsIn } from "./lockfiles.ts";
import { changedParts, isMixed, type PartChange, type Scope } from "./manifests.ts";
import { membershipChanges } from "./workspaces.ts";

const MAX_DIFF_CHARS = 60_000;

/** Whatever puts one of these on PATH runs in place of every check. */
const ALWAYS_RUN = ["node", "npm", "npx", "pnpm", "yarn", "sh", "bash", "env"];

export interface ConfigurationChange {
  path: string;
  install: boolean;
  /** Null when the whole file is configuration. */
  lines: string[] | null;
}

export interface SealScope extends Scope {
  /** Files that the checks execute or load. */
  checkFiles: ReadonlySet<string>;
  /** Files that `setup` executes or loads. */
  installFiles: ReadonlySet<string>;
}

/** Reads both trees, since a candidate can add what the commands would then run. */
export async function sealScopeOf({ plan, checkout }: Context, base: Tree, candidate: Tree): Promise<SealScope> {
  const commands = [...plan.checks.map(({ run }) => run), plan.format ?? ""].map((text) => ({ folder: ".", text }));
  const setups = [await setupReachOf(base, plan.setup), await setupReachOf(candidate, plan.setup)];
  const reaches = [await reachOf(base, commands), await reachOf(candidate, commands)];
  const manifests = await base.texts(base.paths.filter(isManifest));
  const packages = named(manifests, "package.json").map(([, text]) => jsonTable(text));
  const declared = packages.flatMap((json) => DEPENDENCY_TABLES.flatMap((name) => Object.keys(table(json[name]))));
  const { open } = readRegistry(manifests, checkout);
  return {
    scripts: new Set(reaches.flatMap(({ scripts }) => [...scripts])),
    words: new Set([...ALWAYS_RUN, ...reaches.flatMap(({ words }) => [...words])]),
    registryPackages: new Set(declared.filter((name) => !packages.some((json) => json.name === name))),
    hosts: hostsIn([...Object.values(open.env), ...Object.values(open.files), manifests.get(".npmrc")].join("\n")),
    checkFiles: new Set(reaches.flatMap(({ files }) => [...files])),
    installScripts: new Set(setups.flatMap(({ scripts }) => [...scripts])),
    installFiles: new Set(setups.flatMap(({ files }) => [...files])),
  };
}

export async function configurationChanges(
  paths: readonly string[],
  base: Tree,
  candidate: Tree,
  scope: SealScope,
  isNew: (path: string) => boolean,
): Promise<ConfigurationChange[]> {
  const inParts = paths.filter((path) => isMixed(path) || isLockfile(path));
  const [before, after] = [await base.texts(inParts), await candidate.texts(inParts)];
  const inherited = await inheritanceOf(base, scope.checkFiles);
  const inheritedNow = await inheritanceOf(candidate, scope.checkFiles);
  const { dropped, deleted } = await membershipChanges(base, candidate);
  const edits = paths.flatMap((path): ConfigurationChange[] => {
    const isInherited = inherited.files.has(path) || inheritedNow.files.has(path);
    // A deleted member's own settings have nothing left to check.
    if (deleted.some((folder) => isInside(path, folder)) && !isInherited) return [];
    const [old, current] = [before.get(path) ?? "", after.get(path) ?? ""];
    const isLink = [base, candidate].some((tree) => tree.files.get(path)?.mode === "120000");
    const of = (changes: PartChange[]): ConfigurationChange[] => changes.map((change) => ({ path, ...change }));
    if (inParts.includes(path) && isLink) return [{ path, install: true, lines: null }];
    if (isLockfile(path)) return of(changedLocks(path, old, current, scope));
    if (isMixed(path))
      return of([...changedParts(path, old, current, scope, isNew(path)), ...changedTestTargets(path, old, current)]);
    if (runsInSetup(path, scope)) return [{ path, install: true, lines: null }];
    const shadows = isRunnerShadow(path) && !base.paths.some(isRunnerShadow);
    return isConfiguration(path) || shadows || scope.checkFiles.has(path) || isInherited
      ? [{ path, install: false, lines: null }]
      : [];
  });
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
  return (
    isInstallConfiguration(path) ||
    installFiles.has(path) ||
    /(^|\/)(binding\.gyp|hatch_build\.py)$|^setup\.py$/.test(path)
  );
}

/** Cargo's `[[test]]` tables by name. */
export function testTargetsOf(manifest: string): Map<unknown, unknown> {
  const { test } = tomlTable(manifest);
  return new Map((Array.isArray(test) ? test : []).map((target) => [at(target, "name"), target]));
}

/** A new target is a new test. */
function changedTestTargets(path: string, before: string, after: string): PartChange[] {
  if (posix.basename(path) !== "Cargo.toml") return [];
  const current = testTargetsOf(after);
  return [...testTargetsOf(before)].flatMap(([name, target]) => {
    const [old, changed] = [JSON.stringify(target), JSON.stringify(current.get(name))];
    return old === changed
      ? []
      : [{ install: false, lines: [`-test: ${old}`, ...(changed ? [`+test: ${changed}`] : [])] }];
  });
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
  const edits = new Map<string, TreeEntry | null>(
    changed.filter((path) => runsInSetup(path, scope)).map((path) => [path, base.files.get(path) ?? null]),
  );
  const before = await base.texts(changed.filter(isManifest));
  for (const [path, text] of named(await tree.texts(changed.filter(isManifest)), "package.json")) {
    const [old, current] = [table(jsonTable(before.get(path)).scripts), jsonTable(text)];
    if ([...scope.installScripts].every((name) => old[name] === at(current, "scripts", name))) continue;
    const scripts = {
      ...table(current.scripts),
      ...Object.fromEntries([...scope.installScripts].map((name) => [name, old[name]])),
    };
    edits.set(path, composedEntry(path, JSON.stringify({ ...current, scripts }, null, 2)));
  }
  return tree.with(edits);
}
