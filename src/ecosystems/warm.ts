// How a stack tries many mutants for the price of one start-up: they are all compiled into one copy of the source,
// and a test runner stays alive in the sandbox while OMS tells it which one to switch on.
import { z } from "zod";
import type { SyntaxNode } from "../syntax/parse.ts";
import type { Range } from "../syntax/walk.ts";

export interface WarmRules {
  /** Gets all the stack's files that have mutants. With no mutant on, the result must behave as the original does. */
  instrument(files: readonly MutatedFile[], tree: Sources): Instrumented | Promise<Instrumented>;
  /**
   * How to run a test check so that its runner connects to OMS and serves trials. It is asked about every check, and
   * gives null for one that it cannot serve. The check runs with the variables of the census too. If it ends and no
   * runner has connected, its tests take the plain path.
   */
  start(given: StartRequest): { command?: string; env?: Record<string, string> } | null;
  /** Without it, every test file is taken to reach the change. */
  confinementIn?(tree: Sources): Promise<Confinement>;
}

/** Says when the imports of a test file show all the project's code that it can run or read. */
export interface Confinement {
  /** Whether this file loads code by its imports alone. */
  isConfined(path: string, text: string): boolean;
  /** Whether this import, which is no file of the project, can neither lead to one nor read or run one. */
  isHarmless(name: string): boolean;
}

/** All files of the tree, as they are with no mutant. */
export interface Sources {
  paths: readonly string[];
  texts(paths: Iterable<string>): Promise<Map<string, string>>;
}

export interface MutatedFile {
  path: string;
  text: string;
  root: SyntaxNode;
  mutants: readonly NumberedMutant[];
}

/** A replacement of text in the real file. Mutants may overlap. `id` is 1 or more, and unique among all files. */
export interface NumberedMutant extends Range {
  id: number;
  text: string;
  /** A top-level definition that `text` needs. The file gets each distinct one once. */
  helper?: string;
}

export interface Instrumented {
  /** New texts by path. A path that the tree lacks is a support file, which OMS creates and removes again. */
  texts: Map<string, string>;
  /** The mutants that have a switch. Any other is written to the file by itself, and takes the plain path. */
  switched: number[];
  /** Given the output of a start that failed: the mutants that the compiler refused. OMS tries again without them. */
  blame?(output: string): number[];
}

export interface StartRequest {
  command: string;
  /** The checkout, as the command sees it. */
  work: string;
  /** The Node that runs OMS. The sandbox can run it, so a driver for any language may use config/verify/warm/serve.cjs. */
  node: string;
  /** A variable's present value, with these words added. */
  append(name: string, ...words: string[]): string;
}

// The protocol. A runner connects to the Unix socket named by $OMS_WARM, and each message is one line of JSON. The runner
// sends `Ready`, and then answers each `Trial` with one `TrialResult`. When OMS closes the socket the runner exits with 0,
// so that a command with several runners goes on to its next. A runner that dies in a trial has crashed, and OMS starts
// another. Paths are from the root of the checkout ($OMS_ROOT). Files and names are those that the census gives.
//
// The switch. Instrumented code asks "is mutant N on?" at each place, and each such question is a hit of N. In a process
// that the tests start, the switch takes the mutant from $OMS_MUTANT and the limit from $OMS_HIT_LIMIT, and appends the id
// of each mutant that it hits, once and on a line of its own, to the file $OMS_HITS. OMS reads that file itself.

const RESETS = ["nothing", "modules", "process"] as const;
/** What is new at the start of a trial. With "modules", the project's code is loaded again in the same process. */
export type Reset = (typeof RESETS)[number];
export const isAtLeast = (reset: Reset, least: Reset): boolean => RESETS.indexOf(reset) >= RESETS.indexOf(least);

export const readySchema = z.object({
  /** The test files that the command would run. Null if the runner cannot tell without loading them. */
  files: z.array(z.string()).nullable(),
  /** Whether the plain command runs each file apart from the others. If so, every trial names exactly one file. */
  isolatesFiles: z.boolean(),
  /**
   * The most that the runner can reset by itself. For more, OMS starts the command again, so the project's code must not
   * be loaded before the first trial, unless under $OMS_MUTANT, which is then that trial's mutant.
   */
  resets: z.enum(RESETS),
  /** Whether every trial gets a new process, whatever its `reset`. */
  isAlwaysFresh: z.boolean().default(false),
});
export type Ready = z.infer<typeof readySchema>;

export interface Trial {
  /** 0 for none. The result then has the coverage. */
  mutant: number;
  /** The files to run, in order. `names` null means all tests of the file. A name that no test has is passed over. */
  files: { file: string; names: string[] | null }[];
  /** A runner may reset more than this. */
  reset: Reset;
  /** Whether to stop at the first failure. */
  bail: boolean;
  /** Past this many hits, of all mutants together, the switch throws at every hit. 0 for no limit. */
  hitLimit: number;
}

const ids = z.array(z.int());

export const trialResultSchema = z.object({
  /**
   * The tests that ran. A failure outside any test, such as in loading, a hook or an unhandled rejection, is a test with
   * the name "". `reached` are the mutants that the test hit, with its own hooks.
   */
  tests: z.array(
    z.object({ file: z.string(), name: z.string(), status: z.enum(["passed", "failed"]), reached: ids.default([]) }),
  ),
  /** The mutants that were hit outside any test: at load time, or in a hook that several tests share. */
  reachedOutside: ids.default([]),
  /** All hits of the trial. OMS derives `hitLimit` from it. */
  hits: z.number().default(0),
  /** Whether the limit was passed. */
  isEndless: z.boolean().default(false),
  /** Whether the runner now holds state that it cannot reset, so that a reset of the process takes a new runner. */
  mustRestart: z.boolean().default(false),
  /** Whether the mutant was never hit, as when a result was kept from an earlier trial. OMS then asks for a new process. */
  isMissed: z.boolean().default(false),
});
export type TrialResult = z.infer<typeof trialResultSchema>;
