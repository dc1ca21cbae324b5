// Where a stack's toolchain is, and the variables that it needs.
import type { Env } from "../platform/programs.ts";

export interface Toolchain {
  /** A command that succeeds when the toolchain can start. Its program also keys the caches. */
  probe?: string;
  /** Files at the root that each hold one version of that program. */
  pins?: string[];
  /** Matches a check's output when the runner that it names is not installed. */
  missingRunner?: RegExp;
  /** The operator's variables that pass into every sandbox. */
  variables?: string[];
  /** As `variables`, and each names an installation that must be readable. */
  folderVariables?: string[];
  /** Version managers, by the name of their folder, with the variable that finds each under another HOME. */
  managers?: Env;
  /** Paths under HOME that are never readable. */
  secrets?: string[];
  /** What else it needs, given the folders above those on PATH, and the operator's variables. */
  locate?(roots: readonly string[], env: NodeJS.ProcessEnv): { env?: Env; readPaths?: string[] };
  /** Variables for set-up and checks. A PATH goes before the usual one. */
  checkEnv?(given: CheckPlace): Env | null;
  /** The same for a worker. `home` has a copy of what set-up put under HOME. */
  workerEnv?(given: { work: string; home: string }): Env | null;
}

export interface CheckPlace {
  work: string;
  home: string;
  tmp: string;
  /** The plan's set-up command. */
  setup: string;
  /** The dependency folders. */
  installed: readonly string[];
  network: boolean;
}
