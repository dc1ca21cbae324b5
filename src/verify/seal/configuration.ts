// Changes to how a candidate is checked. Only the operator can approve these.

import type { Verification } from "../../campaign/verification.ts";
import { byGlob, isConfiguration, isLockfile, isRunnerShadow } from "../../ecosystems/paths.ts";
import { combine } from "../../ecosystems/registry.ts";
import { isUpgrade } from "../../ecosystems/upgrades.ts";
import { sha256 } from "../../platform/digest.ts";
import { isInside } from "../../platform/files.ts";
import { clip, printable } from "../../platform/text.ts";
import { LINK_MODE, type Tree } from "../../workspace/tree.ts";
import { type Inheritance, inheritanceOf } from "./inherited.ts";
import { runsInSetup, type SealScope } from "./scope.ts";
import { runsOutsideSandbox } from "./tool-files.ts";
import { membershipChanges } from "./workspaces.ts";

const MAX_DIFF_CHARS = 60_000;

/** In a settings file, the line that pins a pre-commit hook, or that names the schema of a tool's version. */
const VERSION_LINE = /^\s*(rev|"\$schema"):/;

/** For a file of which only parts are configuration, such as package.json, the function that compares those parts. */
export const comparisonFor = byGlob(combine(({ seal }) => seal?.parts));

export interface ConfigurationChange {
  path: string;
  /** Whether it affects set-up, which has the network. */
  install: boolean;
  /** Null when the whole file is configuration. */
  lines: string[] | null;
  /** It only raises versions of tools. */
  isUpgrade?: boolean;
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
    const flags = ["-p", "--text", "--no-ext-diff", "--no-textconv"];
    const diff = ["diff-tree", ...flags, base.commit, candidate.commit, "--", `:(literal)${path}`];
    const text = lines ? [`--- a/${path}`, `+++ b/${path}`, ...lines].join("\n") : await base.git.text(diff);
    pieces.push(
      text.length > share
        ? `${clip(text, share)}\n[Cut. Read the rest with: git diff ${base.commit} ${candidate.commit}]`
        : text,
    );
  }
  return { id: id.slice(0, 16), diff: printable(pieces.join("\n")) };
}
