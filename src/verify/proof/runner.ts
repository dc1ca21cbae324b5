// Runs some of the tests again and again in one checkout.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { CheckKind } from "../../campaign/verification.ts";
import { isolated } from "../../campaign/verification-text.ts";
import { type Census, keyOf, type Test } from "../../ecosystems/census.ts";
import { collect } from "../../ecosystems/registry.ts";
import { isDirectPath, statsOf } from "../../platform/folders.ts";
import type { Outcome } from "../../sandbox/sandbox.ts";
import { runWithCensus } from "../census/take.ts";
import type { Context } from "../context.ts";
import type { CheckRun } from "../gather/checks.ts";
import { kindOf } from "../planning/check-kind.ts";
import type { Workbench } from "../workbench.ts";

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
export const fileOf = ({ check, file }: CheckedTest): string => `${check}\0${file}`;

export class Runner {
  /** The candidate's own runs of the test checks, and how long its builds took. */
  readonly usual: readonly CheckRun[];
  readonly buildMs: number;
  private readonly builds: string[];
  private readonly written = new Map<string, string>();

  /** `checked` are the candidate's own runs of all checks. `rebuild` is the project's own part of set-up. */
  constructor(
    private readonly context: Context,
    private readonly bench: Workbench,
    checked: readonly CheckRun[],
    rebuild: string,
  ) {
    const built = runsOfKind(context, checked, "build").filter(({ exit }) => exit === 0);
    const builds = context.plan.checks.filter((check) => built.some(({ name }) => name === check.name));
    this.builds = [rebuild, ...builds.map(isolated)].filter(Boolean);
    this.buildMs = built.reduce((sum, { durationMs }) => sum + durationMs, 0);
    this.usual = runsOfKind(context, checked, "test");
  }

  get hasBuild(): boolean {
    return this.builds.length > 0;
  }

  /** Gives these files new texts, and puts back those that an earlier call altered. */
  async alter(texts: ReadonlyMap<string, string>): Promise<void> {
    const { work } = this.bench.places;
    const originals = await this.bench.tree.texts(this.written.keys());
    for (const [path, text] of new Map([...originals, ...texts])) {
      // The tests have run here, and may have left a link that leads out of the checkout.
      if (this.written.get(path) === text || !isDirectPath(work, path)) continue;
      const file = join(work, path);
      if (!statsOf(join(file, ".."))) continue;
      rmSync(file, { recursive: true, force: true });
      writeFileSync(file, text, {
        flag: "wx",
        mode: this.bench.tree.files.get(path)?.mode === "100755" ? 0o755 : 0o644,
      });
      this.written.set(path, text);
    }
  }

  async run({ tests, build }: Selection, bail: boolean, limitMs = Number.POSITIVE_INFINITY): Promise<Round> {
    const started = performance.now();
    const { checks } = this.context.plan;
    const longest = Math.max(...checks.map(({ timeoutSeconds }) => timeoutSeconds));
    const secondsLeft = (): number => Math.min(longest, Math.max(0.1, (limitMs - performance.now() + started) / 1000));
    let buildFailed = false;
    for (const command of build ? this.builds : [])
      if ((await this.bench.run(command, { timeoutSeconds: secondsLeft() })).exit !== 0) buildFailed = true;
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
