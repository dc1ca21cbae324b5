import { join } from "node:path";
import { collect } from "../../ecosystems/registry.ts";
import type { Dependencies } from "../workbench.ts";

/** Programs that the checks name, and that a different package provides once the candidate's dependencies are in. */
export function swappedTools(base: Dependencies, candidate: Dependencies, words: ReadonlySet<string>): string[] {
  if (base.folder === candidate.folder) return [];
  const [before, after] = [providersIn(base, words), providersIn(candidate, words)];
  return [...after]
    .filter(
      ([program, provider]) => before.get(program) !== provider && (before.has(program) || !program.includes("/")),
    )
    .map(([program]) => program);
}

/** By name for the root's programs, by path for those of a project further in. */
function providersIn({ folder, paths }: Dependencies, words: ReadonlySet<string>): Map<string, string> {
  const programsIn = (path: string): [string, string][] =>
    collect(({ install }) => install?.programsIn?.(join(folder ?? "", "work", path)))
      .flatMap((programs) => [...programs])
      .filter(([name]) => words.has(name))
      .map(([name, provider]) => [path.includes("/") ? `${path}/${name}` : name, provider]);
  return new Map(paths.flatMap(programsIn));
}
