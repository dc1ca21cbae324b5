import { isInside } from "../../platform/files.ts";
import type { Env } from "../../platform/programs.ts";
import { withVariables } from "../access/toolchains.ts";
import { partsOf } from "./steps.ts";

/**
 * The variables of every project that `setup` installs, for a command in `cwd`. The nearest project above it wins, and
 * the others remain for a command that enters them.
 */
export function projectVariables(
  path: string,
  setup: string | null,
  cwd: string,
  variablesOf: (folder: string) => Env[],
): Env {
  const folders = new Set([".", cwd, ...partsOf(setup ?? "").map(({ folder }) => folder)]);
  const nearness = (folder: string): number =>
    folder === "." ? 0 : folder === cwd || isInside(cwd, folder) ? folder.length : -1;
  let env: Env = { PATH: path };
  for (const folder of [...folders].sort((left, right) => nearness(left) - nearness(right)))
    env = { ...env, ...withVariables(env.PATH ?? "", variablesOf(folder)) };
  return env;
}
