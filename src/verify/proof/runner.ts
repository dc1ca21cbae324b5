// Runs some of the tests again and again in one checkout.

import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { CheckKind } from "../../campaign/verification.ts";
import { isolated } from "../../campaign/verification-text.ts";
import { type Census, keyOf, type Test } from "../../ecosystems/census.ts";
import { collect } from "../../ecosystems/registry.ts";
import type { WarmRules } from "../../ecosystems/warm.ts";
import { must } from "../../platform/errors.ts";
import { ancestors } from "../../platform/files.ts";
import { forceFolder, isDirectPath, statsOf } from "../../platform/folders.ts";
import type { Outcome } from "../../sandbox/sandbox.ts";
import { EXECUTABLE_MODE } from "../../workspace/tree.ts";
import { runWithCensus } from "../census/take.ts";
import type { Context } from "../context.ts";
import type { CheckRun } from "../gather/checks.ts";
import { kindOf } from "../planning/check-kind.ts";
import type { Workbench } from "../workbench.ts";
import { Leftovers } from "./leftovers.ts";

export interface CheckedTest extends Test {
  check: string;
}

/** Which tests to run. With none, every test check runs whole. */
export interface Selection {
  tests: readonly CheckedTest[];
  build: boolean;
}

export interface TestRun extends Pick<Outcome, "exit" | "ended" | "output"> {
  name: string;
  census: Census | null;
}

/** What is known of a run that serves for comparison. */
export type KnownRun = Omit<TestRun, "output">;

export interface Round {
  runs: TestRun[];
  buildFailed: boolean;
  durationMs: number;
}

export function testsOf(runs: readonly Pick<TestRun, "name" | "census">[]): CheckedTest[] {
  return runs.flatMap(({ name, census }) => census?.tests.map((test) => ({ ...test, check: name })) ?? []);
}

/** A check in which tests were counted is a test check, whatever it is called. */
export function runsOfKind({ plan }: Context, runs: readonly CheckRun[], kind: CheckKind): CheckRun[] {
  return runs.filter(({ name, census }) =>
    plan.checks.some(
      (check) => check.name === name && (census?.tests.length ? (check.kind ?? "test") : kindOf(check)) === kind,
    ),
  );
}

export const idOf = (test: CheckedTest): string => `${test.check}\0${keyOf(test)}`;
export const fileOf = ({ check, file }: Pick<CheckedTest, "check" | "file">): string => `${check}\0${file}`;

/** OMS ends a warm run itself, so this limit is only the last resort. */
const WARM_TIMEOUT_SECONDS = 86_400;

export class Runner {
  /** The candidate's own runs of the test checks, and how long its builds took. */
  readonly usual: readonly CheckRun[];
  readonly buildMs: number;
  /** Whether set-up has built the project in this checkout. */
  readonly hasRebuild: boolean;
  readonly leftovers: Leftovers;
  private readonly builds: string[];
  /** The last build was of altered source, so no run may use what it left. */
  private isBuildStale = false;
  private isAltered = false;
  private readonly written = new Map<string, string>();

  /** `checked` are the candidate's own runs of all checks. `rebuild` is the project's own part of set-up. */
  constructor(
    private readonly context: Context,
    readonly bench: Workbench,
    checked: readonly CheckRun[],
    rebuild: string,
    kept = new Set<string>(),
  ) {
    this.leftovers = new Leftovers(bench, kept);
    const built = runsOfKind(context, checked, "build").filter(({ exit }) => exit === 0);
    const builds = context.plan.checks.filter((check) => built.some(({ name }) => name === check.name));
    this.builds = [rebuild, ...builds.map(isolated)].filter(Boolean);
    this.hasRebuild = rebuild !== "";
    this.buildMs = built.reduce((sum, { durationMs }) => sum + durationMs, 0);
    this.usual = runsOfKind(context, checked, "test");
  }

  get hasBuild(): boolean {
    return this.builds.length > 0;
  }

  /** Gives these files new texts, and puts back or removes those that an earlier call wrote. */
  async alter(texts: ReadonlyMap<string, string>): Promise<void> {
    const { work } = this.bench.places;
    const originals = await this.bench.tree.texts(this.written.keys());
    this.isAltered = texts.size > 0;
    for (const path of this.written.keys()) {
      if (originals.has(path) || texts.has(path)) continue;
      if (isDirectPath(work, path)) rmSync(join(work, path), { recursive: true, force: true });
      this.written.delete(path);
    }
    for (const [path, text] of new Map([...originals, ...texts])) {
      if (!this.bench.tree.files.has(path) && path.includes("/")) forceFolder(work, dirname(path));
      // The tests have run here, and may have left a link that leads out of the checkout.
      if (this.written.get(path) === text || !isDirectPath(work, path)) continue;
      const file = join(work, path);
      if (!statsOf(join(file, ".."))) continue;
      rmSync(file, { recursive: true, force: true });
      writeFileSync(file, text, {
        flag: "wx",
        mode: this.bench.tree.files.get(path)?.mode === EXECUTABLE_MODE ? 0o755 : 0o644,
      });
      this.written.set(path, text);
      this.leftovers.keep([...ancestors(path), path]);
    }
  }

  private get longestSeconds(): number {
    return Math.max(...this.context.plan.checks.map(({ timeoutSeconds }) => timeoutSeconds));
  }

  limitMsOf(check: string): number {
    return (this.context.plan.checks.find(({ name }) => name === check)?.timeoutSeconds ?? 0) * 1000;
  }

  /** Null when every build passes, and otherwise the output of those that fail. */
  async build(secondsLeft = (): number => this.longestSeconds): Promise<string | null> {
    const outputs: string[] = [];
    this.isBuildStale = this.isAltered;
    for (const command of this.builds) {
      const { exit, output } = await this.leftovers.keeping(() =>
        this.bench.run(command, { timeoutSeconds: secondsLeft() }),
      );
      if (exit !== 0) outputs.push(stripVTControlCharacters(output));
    }
    return outputs.length > 0 ? outputs.join("\n") : null;
  }

  /** Runs a whole check so that its runners connect to the socket at `address`. */
  async runWarm(
    name: string,
    given: { stacks: readonly WarmRules[]; address: string; env: Record<string, string>; signal: AbortSignal },
  ): Promise<Pick<Outcome, "exit" | "output">> {
    const check = must(
      this.context.plan.checks.find((other) => other.name === name),
      "check",
    );
    const narrowed = this.narrowed(check.run, [], [], false);
    const present = { ...this.bench.env, ...narrowed.env };
    const append = (variable: string, ...words: string[]): string =>
      [present[variable] ?? "", ...words].join(" ").trim();
    const request = { command: check.run, work: this.bench.inside.work, node: process.execPath, append };
    const parts = given.stacks.flatMap((stack) => stack.start(request) ?? []);
    const { exit, output } = await runWithCensus(
      this.bench,
      {
        ...check,
        run: parts.find((part) => part.command)?.command ?? narrowed.run,
        timeoutSeconds: WARM_TIMEOUT_SECONDS,
      },
      Object.assign(narrowed.env, ...parts.map((part) => part.env), given.env, { OMS_WARM: given.address }),
      { readPaths: [dirname(given.address), process.execPath], signal: given.signal },
    );
    return { exit, output: stripVTControlCharacters(output) };
  }

  async run(selection: Selection, bail: boolean, limitMs = Number.POSITIVE_INFINITY): Promise<Round> {
    await this.leftovers.remove();
    const run = (): Promise<Round> => this.runChecks(selection, bail, limitMs);
    return this.isAltered ? run() : this.leftovers.keeping(run);
  }

  private async runChecks({ tests, build }: Selection, bail: boolean, limitMs: number): Promise<Round> {
    const started = performance.now();
    const { checks } = this.context.plan;
    const longest = this.longestSeconds;
    const secondsLeft = (): number => Math.min(longest, Math.max(0.1, (limitMs - performance.now() + started) / 1000));
    const buildFailed = (build || this.isBuildStale) && (await this.build(secondsLeft)) !== null;
    const runs: TestRun[] = [];
    for (const check of checks) {
      const usual = this.usual.find(({ name }) => name === check.name);
      const wanted = tests.filter((test) => test.check === check.name);
      if (!usual || (tests.length > 0 && wanted.length === 0)) continue;
      // A failure that is waived would end the run before the tests that can tell.
      const { run, env } = this.narrowed(check.run, wanted, testsOf([usual]), bail && usual.exit === 0);
      const { exit, ended, output, census } = await runWithCensus(
        this.bench,
        { ...check, run, timeoutSeconds: secondsLeft() },
        env,
      );
      const named = census?.tests.map((test) => ({ ...test, name: this.context.redact(test.name) })) ?? [];
      runs.push({
        name: check.name,
        exit,
        ended,
        output: stripVTControlCharacters(output),
        census: census && { ...census, tests: named },
      });
      if (ended || (bail && usual.exit === 0 && named.some(({ status }) => status === "failed"))) break;
    }
    return { runs, buildFailed, durationMs: performance.now() - started };
  }

  private narrowed(
    command: string,
    chosen: readonly Test[],
    all: readonly Test[],
    bail: boolean,
  ): { run: string; env: Record<string, string> } {
    const wanted = chosen.every(({ file }) => file) ? chosen : [];
    const files = new Set(wanted.map(({ file }) => file));
    const unwanted =
      wanted.length > 0 ? [...new Set(all.map(({ file }) => file))].filter((file) => !files.has(file)) : [];
    const { env, inside } = this.bench;
    const append = (name: string, ...words: string[]): string => [env[name] ?? "", ...words].join(" ").trim();
    const parts = collect(({ proof }) => proof?.narrow({ command, work: inside.work, wanted, unwanted, bail, append }));
    return {
      run: parts.find((part) => part.command)?.command ?? command,
      env: Object.assign({}, ...parts.map((part) => part.env)),
    };
  }
}
