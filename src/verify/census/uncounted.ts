// Finds the runners that OMS knows, which a check ran and which gave no report.
import type { Check } from "../../campaign/verification.ts";
import { combine } from "../../ecosystems/registry.ts";
import { entriesOf, readPlainFile } from "../../platform/folders.ts";
import type { Call } from "../../shell/follow.ts";
import { nameOf } from "../../shell/programs.ts";
import { unwrap } from "../../shell/wrappers.ts";
import type { Tree } from "../../workspace/tree.ts";
import { runsTestsWith } from "../planning/words.ts";
import { readingOf } from "../seal/commands.ts";

const RUNNERS = combine(({ census }) => census?.runners);
const NAMED_IN_REPORTS = combine(({ census }) => (census?.namesReporters ? census.runners : {}));

export interface Reports {
  /** Whether any test was counted. */
  hasTests: boolean;
  /** The runners that said that they had started. */
  reporters: readonly string[];
}

/** A runner shows by its summary in `lines`, or by being among `started`, since a quiet reporter prints none. */
export function uncountedIn(lines: readonly string[], started: readonly string[], reports: Reports): string[] {
  const text = lines.join("\n");
  const isSilent = (runner: string): boolean => !reports.reporters.includes(runner);
  return Object.entries(reports.hasTests ? NAMED_IN_REPORTS : RUNNERS)
    .filter(([runner, { summary }]) =>
      summary.test(text) ? !reports.hasTests || isSilent(runner) : started.includes(runner) && isSilent(runner),
    )
    .map(([runner]) => runner);
}

/**
 * The runners that a check which passed may have started unseen. If other tests were counted, a runner that is silent
 * was passed over by a condition, unless it was started without the variables of the census.
 */
export async function runnersOf({ run, cwd = "." }: Check, tree: Tree, hasTests: boolean): Promise<string[]> {
  const { calls } = await readingOf(tree, [{ folder: cwd, text: run }]);
  const suspects = calls.filter((call) => !hasTests || losesVariables(call));
  return Object.entries(RUNNERS)
    .filter(([, { commands }]) => commands && suspects.some((call) => runsTestsWith(call, commands)))
    .map(([runner]) => runner);
}

function losesVariables({ words, caller }: Call): boolean {
  const removes = ([program, ...rest]: readonly string[]): boolean =>
    nameOf(program) === "env" && /^-([iu]|$|-ignore-env|-unset)/.test(rest[0] ?? "");
  return unwrap(words).layers.some(removes) || (caller !== null && losesVariables(caller));
}

/** Whether the command itself wrote a JUnit file among the reports, under a name that is no known runner's. */
export function hasOwnJunit(folder: string): boolean {
  return entriesOf(folder).some(
    ({ name }) => name.endsWith(".xml") && !Object.hasOwn(RUNNERS, name.replace(/\W.*/, "")),
  );
}

/** A runner's name is in its `.started` file, or starts the name of its report. */
export function reportersIn(folder: string): string[] {
  return entriesOf(folder).map(({ name }) =>
    name.endsWith(".started") ? (readPlainFile(`${folder}/${name}`) ?? "") : name.replace(/\W.*/, ""),
  );
}
