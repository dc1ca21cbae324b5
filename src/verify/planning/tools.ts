// Whether the programs that a command needs will be there after the standard set-up.
import { posix } from "node:path";
import { isLockfile } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { ancestors } from "../../platform/files.ts";
import { findProgram } from "../../platform/programs.ts";
import type { Call } from "../../shell/follow.ts";
import { isInert, nameOf, PROGRAMS } from "../../shell/programs.ts";
import { unwrap } from "../../shell/wrappers.ts";
import type { Checkout } from "./checkout.ts";
import { type DetectedProject, holds } from "./projects.ts";
import type { Obstacle } from "./steps.ts";

const SCRIPT_MANIFESTS = collect(({ commands }) => commands?.scripts?.manifest);
const SUBCOMMANDS = collect(({ commands }) => commands?.programOf);
const RUNNERS = collect(({ commands }) => commands?.scripts?.runners);

const isOffPath = (program: string): boolean =>
  /^[a-z][\w.+-]*$/i.test(program) && !isInert([program]) && !findProgram(program);

/** Whether only the project's dependencies could provide it. */
export const isDependencyProgram = (program: string): boolean => isOffPath(program) && !PROGRAMS.includes(program);

export function missingTool(
  calls: readonly Call[],
  projects: readonly DetectedProject[],
  root: Checkout,
): Obstacle | null {
  const isMissing = (program: string, cwd: string): boolean => {
    if (!isOffPath(program)) return false;
    const word = new RegExp(`(?<![\\w-])${program.replace(/[.+]/g, "\\$&")}\\d?(?![\\w-])`);
    const near = projects.filter(({ folder }) => holds(folder, cwd));
    if (near.some(({ setup, checks }) => word.test([setup, ...checks.map(({ run }) => run)].join(" ")))) return false;
    // A stack's own programs are not installed by its manifests.
    if (PROGRAMS.includes(program)) return true;
    const declarations = [".", ...ancestors(cwd), cwd].flatMap((folder) =>
      root
        .list(folder)
        .filter((name) => (isLockfile(name) && !name.endsWith(".sum")) || SCRIPT_MANIFESTS.includes(name))
        .map((name) => posix.join(folder, name)),
    );
    return !declarations.some((path) => word.test(root.read(path)));
  };
  for (const { words, cwd, within, called, files, isFunction } of calls) {
    // A shell script may define its own functions, and test for a program before it runs it.
    if (isFunction || within === "file" || within === "arguments") continue;
    const layers = called.length + files.length > 0 ? [words] : unwrap(words).layers;
    const programs = layers.flatMap((layer) => [
      layer[0] ?? "",
      ...SUBCOMMANDS.flatMap((programOf) => programOf(layer) ?? []),
    ]);
    // A manifest's script has the programs of its dependencies, under whatever names.
    const doubted = programs.filter(
      (program) =>
        within !== "script" ||
        (PROGRAMS.includes(program) &&
          !RUNNERS.some((runner) => runner.test(program) && program === nameOf(calls[0]?.words[0] ?? ""))),
    );
    const missing = doubted.find((program) => isMissing(program, cwd));
    if (missing) return { reason: `needs ${missing}, which neither this machine nor the set-up provides` };
  }
  return null;
}
