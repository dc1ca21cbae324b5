import { named } from "../../ecosystems/manifest.ts";
import { isManifest } from "../../ecosystems/paths.ts";
import { SCRIPTS } from "../../shell/called.ts";
import { composedEntry, LINK_MODE, type Tree, type TreeEntry } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { comparisonFor } from "./configuration.ts";
import { runsInSetup, sealScopeOf } from "./scope.ts";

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
