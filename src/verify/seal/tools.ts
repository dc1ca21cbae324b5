import { lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, readPlainFile } from "../../platform/folders.ts";
import type { Dependencies } from "../dependencies/cache.ts";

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

/** By name for the root's programs, by path for a workspace's. */
function providersIn({ folder, paths }: Dependencies, words: ReadonlySet<string>): Map<string, string> {
  const providers = new Map<string, string>();
  for (const path of paths.filter((name) => name.endsWith("node_modules"))) {
    const programs = join(folder ?? "", "work", path, ".bin");
    for (const { name } of entriesOf(programs).filter((entry) => words.has(entry.name))) {
      const file = join(programs, name);
      // pnpm writes a script where the others link.
      const target = lstatSync(file).isSymbolicLink()
        ? readlinkSync(file)
        : (readPlainFile(file)?.match(/"\$basedir\/(\.\.\/[^"]+)"/)?.[1] ?? "");
      const provider = target.replace(/^.*node_modules\/|^\.\.\//, "").match(/^(@[^/]+\/)?[^/]+/)?.[0] ?? "";
      providers.set(path === "node_modules" ? name : `${path}/.bin/${name}`, provider);
    }
  }
  return providers;
}
