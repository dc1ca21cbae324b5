// The warm runners of one checkout. It starts, changes and restarts them as the trials require.
import { rmSync } from "node:fs";
import { join } from "node:path";
import {
  isAtLeast,
  type Ready,
  type Reset,
  type Trial,
  type TrialResult,
  type WarmRules,
} from "../../ecosystems/warm.ts";
import { must } from "../../platform/errors.ts";
import { readPlainFile } from "../../platform/folders.ts";
import { type Ending, WarmCheck } from "./connection.ts";
import type { Runner } from "./runner.ts";

const HITS_FILE = "oms-hits";

/** The instrumented copy. */
export interface Copy {
  texts: ReadonlyMap<string, string>;
  stacks: readonly WarmRules[];
  needsBuild: boolean;
}

/** How a check ran when no runner took a file. */
export interface Unserved {
  /** Null if it took too long. */
  ending: Ending | null;
  runners: readonly Ready[];
  reached: number[];
}

export class Session {
  private present: { check: string; run: WarmCheck } | null = null;
  private shown: Copy | null = null;
  /** The runner that has answered a trial, and so has loaded the project's code. */
  private used: Ready | null = null;
  /** What the next trial must reset, because the last one loaded code with a mutant on. */
  private stale: Reset = "nothing";
  /** Removing leftovers costs a restart, so it begins only once a test has failed with no mutant. */
  private mindsLeftovers = false;

  /** `leaky` are the checks whose runner's own reset has once fallen short, in any checkout. They get a real restart. */
  constructor(
    private readonly runner: Runner,
    private readonly leaky: Set<string>,
  ) {}

  /** Puts the copy in the checkout. Gives the output of a build that failed. */
  async show(copy: Copy): Promise<string | null> {
    if (this.shown === copy) return null;
    await this.close();
    this.shown = copy;
    await this.runner.alter(copy.texts);
    return copy.needsBuild ? this.runner.build() : null;
  }

  /** The runner of this test file. With null for `file` the check runs to its end. */
  async open(check: string, file: string | null, first?: Trial): Promise<Ready | Unserved> {
    // The command does not come back to a runner that it has passed.
    const { run } = this.present ?? {};
    const isPassed = run?.seen.some((ready) => ready !== run.ready && ready.files?.includes(file ?? ""));
    if (this.present?.check !== check || isPassed) await this.stop();
    const { leftovers } = this.runner;
    if (!this.present) await leftovers.remove();
    const find = (): Promise<Ready | null> => {
      this.present ??= { check, run: this.start(check, first) };
      return this.present.run.runnerOf(file, this.runner.limitMsOf(check));
    };
    const ready = await (this.present?.run.holds(file) ? find() : leftovers.keeping(find));
    const started = must(this.present, "warm check").run;
    if (ready) return ready;
    this.present = null;
    return { ending: await started.ending, runners: started.seen, reached: this.takeHits() };
  }

  /** Null when the runner crashes, hangs or does not start. */
  async try(check: string, given: Trial, limitMs: number): Promise<TrialResult | null> {
    const trial = isAtLeast(given.reset, this.stale) ? given : { ...given, reset: this.stale };
    const file = trial.files[0]?.file ?? null;
    const { leftovers } = this.runner;
    if (this.mindsLeftovers && trial.reset !== "nothing" && leftovers.list().length > 0) await this.stop();
    let ready = await this.open(check, file, trial);
    const isSpoiled = this.leaky.has(check) && trial.reset === "process";
    if ("resets" in ready && ready === this.used && (isSpoiled || !isAtLeast(ready.resets, trial.reset))) {
      await this.stop();
      ready = await this.open(check, file, trial);
    }
    if (!("resets" in ready)) return null;
    this.used = ready;
    const run = async (): Promise<TrialResult | null> => (await this.present?.run.try(trial, limitMs)) ?? null;
    const result = await (trial.mutant === 0 && trial.reset === "process" ? leftovers.keeping(run) : run());
    this.mindsLeftovers ||= trial.mutant === 0 && (result?.tests.some(({ status }) => status === "failed") ?? true);
    const inChildren = this.takeHits();
    if (!result) this.present = null;
    if (result?.mustRestart) this.leaky.add(check);
    this.stale = result?.reachedOutside.includes(trial.mutant) ? "modules" : "nothing";
    // The runner's own set-up has run with this mutant on.
    if (result?.mustRestart && inChildren.includes(trial.mutant)) this.stale = "process";
    return (
      result && {
        ...result,
        reachedOutside: [...result.reachedOutside, ...inChildren],
        isMissed: result.isMissed && !inChildren.includes(trial.mutant),
      }
    );
  }

  /** The checkout may then be used for plain runs. */
  async close(): Promise<void> {
    await this.stop();
    this.shown = null;
  }

  private async stop(): Promise<void> {
    await this.present?.run.close();
    this.present = null;
  }

  private start(check: string, first: Trial | undefined): WarmCheck {
    const env = {
      OMS_HITS: join(this.runner.bench.inside.tmp, HITS_FILE),
      OMS_MUTANT: String(first?.mutant ?? 0),
    };
    const stacks = this.shown?.stacks ?? [];
    return new WarmCheck((address, signal) => this.runner.runWarm(check, { stacks, address, env, signal }));
  }

  private takeHits(): number[] {
    const path = join(this.runner.bench.places.tmp, HITS_FILE);
    const text = readPlainFile(path);
    if (text) rmSync(path, { force: true });
    return [...new Set(text?.match(/\d+/g))].map(Number);
  }
}
