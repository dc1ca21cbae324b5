import type { Instrumented, MutatedFile, WarmRules } from "../../ecosystems/warm.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Candidate } from "./experiment.ts";

/** Has each stack compile its mutants into its files. */
export async function instrument(
  candidates: readonly Candidate[],
  tree: Tree,
): Promise<Required<Instrumented> & { stacks: WarmRules[] }> {
  const files = new Map<WarmRules, MutatedFile[]>();
  for (const code of new Map(candidates.map(({ code }) => [code.path, code])).values()) {
    const { path, text, root, rules } = code;
    const mutants = candidates.flatMap((one) => (one.code.path === path ? [{ ...one.mutant, id: one.id }] : []));
    if (rules.warm) files.set(rules.warm, [...(files.get(rules.warm) ?? []), { path, text, root, mutants }]);
  }
  const parts = await Promise.all([...files].map(([stack, own]) => stack.instrument(own, tree)));
  return {
    stacks: [...files.keys()],
    texts: new Map(parts.flatMap(({ texts }) => [...texts])),
    switched: parts.flatMap(({ switched }) => switched),
    blame: (output) => parts.flatMap((part) => part.blame?.(output) ?? []),
  };
}
