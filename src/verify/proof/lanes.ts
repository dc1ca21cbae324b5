// One checkout for each test run that goes on at the same time, so that tests which write files or open ports do not meet.
import { availableParallelism, totalmem } from "node:os";
import { onIdleCore } from "../../platform/cores.ts";
import type { Tree } from "../../workspace/tree.ts";
import { type Context, isSelfContained } from "../context.ts";
import type { CheckRun } from "../gather/checks.ts";
import { type Dependencies, Workbench } from "../workbench.ts";
import { Runner } from "./runner.ts";

const MAX_LANES = 16;
const MAX_LANES_PER_CORE = 4;
const BYTES_PER_LANE = 1.5 * 2 ** 30;

export class Lanes {
  private readonly runners: Promise<Runner>[] = [];
  private readonly benches: Promise<void>[] = [];
  private readonly releases: (() => void)[] = [];
  private readonly kept = new Set<string>();
  /** Tests that share something outside the sandbox, such as a database, cannot run side by side. */
  readonly most: number;
  /** The limit while tests spend their time waiting. */
  private readonly mostWhenIdle: number;

  private constructor(
    private readonly context: Context,
    private readonly tree: Tree,
    private readonly dependencies: Dependencies,
    private readonly runs: readonly CheckRun[],
  ) {
    const possible = isSelfContained(context) ? Math.min(MAX_LANES, Math.floor(totalmem() / BYTES_PER_LANE)) : 1;
    this.most = Math.max(1, Math.min(possible, availableParallelism()));
    this.mostWhenIdle = Math.min(possible, this.most * MAX_LANES_PER_CORE);
  }

  /** `runs` are the tree's own runs of all checks. */
  static async during<Result>(
    context: Context,
    given: { tree: Tree; dependencies: Dependencies; runs: readonly CheckRun[] },
    work: (lanes: Lanes) => Promise<Result>,
  ): Promise<Result> {
    const lanes = new Lanes(context, given.tree, given.dependencies, given.runs);
    try {
      return await work(lanes);
    } finally {
      await Promise.allSettled(lanes.runners);
      for (const release of lanes.releases) release();
      await Promise.allSettled(lanes.benches);
    }
  }

  /** A checkout is made when it is first asked for. */
  at(index: number): Promise<Runner> {
    const { context, tree, dependencies, runs } = this;
    this.runners[index] ??= new Promise((resolve, reject) => {
      const lend = async (bench: Workbench): Promise<void> => {
        resolve(new Runner(context, bench, runs, dependencies.rebuild, this.kept));
        await new Promise<void>((release) => this.releases.push(release));
      };
      this.benches.push(Workbench.during(context, tree, dependencies, lend).catch(reject));
    });
    return this.runners[index];
  }

  /**
   * Runs `work` in as many lanes as are open already, or in `wanted` if that is more. The tests of an application often
   * wait for timers, so while `needsHelp` says so, another lane joins whenever a core has been idle.
   */
  async each(wanted: number, work: (runner: Runner) => Promise<void>, needsHelp?: () => boolean): Promise<void> {
    const length = Math.min(this.most, Math.max(1, this.runners.length, Math.ceil(wanted)));
    const errors: unknown[] = [];
    const start = (index: number): Promise<unknown> =>
      this.at(index)
        .then(work)
        .catch((error) => errors.push(error));
    const working = Array.from({ length }, (_, index) => start(index));
    const stopWatching =
      needsHelp &&
      onIdleCore(() => {
        if (working.length < this.mostWhenIdle && errors.length === 0 && needsHelp())
          working.push(start(working.length));
      });
    // The list grows while it is read.
    for (const lane of working) await lane;
    stopWatching?.();
    if (errors.length > 0) throw errors[0];
  }

  /** Gives each item to the first lane that is free. A further lane is opened for every `perLane` items. */
  share<Item>(
    items: readonly Item[],
    perLane: number,
    work: (item: Item, runner: Runner) => Promise<void>,
  ): Promise<void> {
    const queue = items.values();
    return this.each(items.length / perLane, async (runner) => {
      for (const item of queue) await work(item, runner);
    });
  }
}
