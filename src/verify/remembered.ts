import { sha256 } from "../platform/digest.ts";
import type { Tree } from "../workspace/tree.ts";

type Limits = Record<"notes" | "caveats", Set<string>>;

/** Finished runs of the checks, each with the notes and caveats that it left. */
export type Memory = Map<string, Limits & { runs: unknown }>;

type Run<Context, Rest extends unknown[], Runs> = (
  context: Context,
  label: string,
  tree: Tree,
  ...rest: Rest
) => Promise<Runs>;

export function memoryKey(label: string, tree: Tree, ...rest: unknown[]): string {
  return sha256(JSON.stringify([label, tree.digest, rest]));
}

/**
 * With a memory in its context, `run` runs once for the same files and arguments. A caller can then have one change
 * judged under several waivers and approvals for the price of one. A retry has a label of its own, so it still runs.
 */
export function remembered<Context extends Limits & { memory: Memory | null }, Rest extends unknown[], Runs>(
  run: Run<Context, Rest, Runs>,
): Run<Context, Rest, Runs> {
  return async (context, label, tree, ...rest) => {
    const { memory } = context;
    if (!memory) return run(context, label, tree, ...rest);
    const key = memoryKey(label, tree, ...rest);
    let entry = memory.get(key);
    if (!entry) {
      const limits: Limits = { notes: new Set(), caveats: new Set() };
      entry = { ...limits, runs: await run({ ...context, ...limits }, label, tree, ...rest) };
      memory.set(key, entry);
    }
    for (const note of entry.notes) context.notes.add(note);
    for (const caveat of entry.caveats) context.caveats.add(caveat);
    return entry.runs as Runs;
  };
}
