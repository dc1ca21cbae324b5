// Tries mutants against the selected tests, and those that survive against all tests.

import { syntaxOf } from "../../ecosystems/paths.ts";
import type { Mutant } from "../../ecosystems/proof.ts";
import { isError, parse } from "../../syntax/parse.ts";
import { findAll } from "../../syntax/walk.ts";
import { type Reaction, reactionOf } from "./outcome.ts";
import type { LineResult } from "./result.ts";
import type { CheckedTest, Round, Runner, Selection } from "./runner.ts";
import { mutated, type Target } from "./targets.ts";

const MAX_MUTANTS = 40;
/** A run has hung when it takes this much longer than it does without a mutant. */
const HANG_FACTOR = 3;
const HANG_MARGIN_MS = 5000;

const EVERYTHING: Selection = { tests: [], build: true };
export const UNSTEADY = "Not tried, because the tests do not pass again and again in one checkout.";
const OUT_OF_TIME = "Not tried, because the time for mutants ran out.";
const TOO_MANY = `Not tried, because a proof tries at most ${MAX_MUTANTS} mutants.`;
const REFUSED = "Not tried, because a compiler or linter refused every mutant before the tests ran.";

export interface Experiment {
  runner: Runner;
  selection: Selection;
  /** The selection's green run with no mutant. */
  control: Round;
  budgetMs: number;
  /** Whether it is still to be seen which tests notice a mutant. Until then, no run stops at its first failure. */
  needsEveryFailure(noticers: readonly CheckedTest[]): boolean;
  progress(line: string): void;
}

type Choice = [Target, Mutant];

export const hangLimitOf = (usualMs: number): number => usualMs * HANG_FACTOR + HANG_MARGIN_MS;

export function tryTargets(experiment: Experiment, targets: readonly Target[]): Promise<Map<Target, LineResult>> {
  return new Mutation(experiment).run(targets);
}

class Mutation {
  private readonly findings = new Map<Target, LineResult>();
  private readonly noticers: CheckedTest[] = [];
  private readonly deadline: number;
  private mutantsLeft = MAX_MUTANTS;

  constructor(private readonly given: Experiment) {
    this.deadline = performance.now() + given.budgetMs;
  }

  async run(targets: readonly Target[]): Promise<Map<Target, LineResult>> {
    const { runner, selection } = this.given;
    const batched = new Set<Target>();
    for (const target of inTurns(targets)) {
      if (this.findings.has(target)) continue;
      const finding = await this.tryAlone(target);
      this.findings.set(target, finding);
      if (finding.kind !== "unnoticed" || batched.has(target)) continue;
      const neighbours = targets.filter(({ code, scope }) => code === target.code && scope === target.scope);
      for (const neighbour of neighbours) batched.add(neighbour);
      await this.clearTogether(neighbours.filter((neighbour) => !this.findings.has(neighbour)));
    }
    await this.confirm(selection, targets);

    const isWhole = selection.tests.length === 0;
    if (isWhole && (selection.build || !runner.hasBuild)) return this.findings;
    const survivors = [...this.findings].flatMap(([target, finding]): Choice[] =>
      finding.kind === "unnoticed" ? [[target, finding.mutant]] : [],
    );
    for (const batch of apart(survivors)) await this.tryOnAll(batch, true);
    await this.confirm(
      EVERYTHING,
      survivors.map(([target]) => target),
    );
    return this.findings;
  }

  private async tryAlone(target: Target): Promise<LineResult> {
    for (const mutant of target.mutants) {
      if (performance.now() > this.deadline) return { kind: "untried", reason: OUT_OF_TIME };
      if (this.mutantsLeft-- <= 0) return { kind: "untried", reason: TOO_MANY };
      const reaction = await this.react([[target, mutant]], this.given.selection);
      if (reaction.kind !== "refused") return this.findingOf(reaction, mutant);
    }
    return { kind: "untried", reason: REFUSED };
  }

  /** If the tests stay green with all these mutants at once, they notice none of them. */
  private async clearTogether(targets: readonly Target[]): Promise<void> {
    const [batch = []] = apart(
      targets.flatMap((target) => target.mutants.slice(0, 1).map((mutant): Choice => [target, mutant])),
    );
    if (batch.length < 2 || performance.now() > this.deadline) return;
    if ((await this.react(batch, this.given.selection)).kind !== "green") return;
    for (const [target, mutant] of batch) this.findings.set(target, { kind: "unnoticed", mutant });
  }

  /** The first run is made whatever the time, since without it no line could be called unnoticed. */
  private async tryOnAll(batch: readonly Choice[], isFirst = false): Promise<void> {
    if (!isFirst && performance.now() > this.deadline) {
      for (const [target] of batch) this.findings.set(target, { kind: "untried", reason: OUT_OF_TIME });
      return;
    }
    const reaction = await this.react(batch, EVERYTHING);
    if (reaction.kind === "green") return;
    const [only] = batch;
    if (only && batch.length === 1) {
      this.findings.set(only[0], this.findingOf(reaction, only[1]));
      return;
    }
    await this.tryOnAll(batch.slice(0, batch.length >> 1));
    await this.tryOnAll(batch.slice(batch.length >> 1));
  }

  /** A test that fails because of what an earlier run left behind would seem to notice every mutant. */
  private async confirm(selection: Selection, targets: readonly Target[]): Promise<void> {
    const noticed = targets.filter((target) => this.findings.get(target)?.kind === "noticed");
    if (noticed.length === 0 || (await this.react([], selection)).kind === "green") return;
    for (const target of noticed) this.findings.set(target, { kind: "untried", reason: UNSTEADY });
  }

  private findingOf(reaction: Reaction, mutant: Mutant): LineResult {
    if (reaction.kind === "green") return { kind: "unnoticed", mutant };
    if (reaction.kind === "refused") return { kind: "untried", reason: REFUSED };
    if (mutant.isProbe) return { kind: "immutable" };
    const by = reaction.kind === "noticed" ? reaction.by : [];
    this.noticers.push(...by);
    return { kind: "noticed", by };
  }

  private async react(choices: readonly Choice[], selection: Selection): Promise<Reaction> {
    const { runner, control, needsEveryFailure, progress } = this.given;
    const texts = new Map<string, string>();
    const codes = [...new Set(choices.map(([{ code }]) => code))];
    for (const code of codes) {
      const text = mutated(
        code.text,
        choices.flatMap(([target, mutant]) => (target.code === code ? [mutant] : [])),
      );
      // An interpreter reports a syntax error like any failure to load.
      const grammar = syntaxOf(code.path)?.grammar;
      const root = grammar && (await parse(grammar, text));
      if (!root || findAll(root, isError).length > findAll(code.root, isError).length) return { kind: "refused" };
      texts.set(code.path, text);
    }
    const places = choices.map(([{ code, lines }]) => `${code.path}:${lines[0]}`);
    progress(`proof: ${places.length > 1 ? `${places.length} mutants` : (places[0] ?? "no mutant")} started`);
    await runner.alter(texts);
    const wholeMs = runner.usual.reduce((sum, { durationMs }) => sum + durationMs, runner.buildMs);
    const usualMs = selection === this.given.selection ? control.durationMs : Math.max(control.durationMs, wholeMs);
    const round = await runner.run(selection, !needsEveryFailure(this.noticers), hangLimitOf(usualMs));
    return reactionOf(
      round,
      runner.usual,
      codes.flatMap(({ rules }) => rules.mutation.rejected ?? []),
    );
  }
}

/** Each file's first target, then each file's second, so that a long file cannot use up the budget alone. */
function inTurns(targets: readonly Target[]): Target[] {
  const counts = new Map<unknown, number>();
  const ranked = targets.map((target) => {
    counts.set(target.code, (counts.get(target.code) ?? 0) + 1);
    return { target, rank: counts.get(target.code) ?? 0 };
  });
  return ranked.sort((one, other) => one.rank - other.rank).map(({ target }) => target);
}

/** Groups in which no two mutants overlap. */
function apart(choices: readonly Choice[]): Choice[][] {
  const groups: Choice[][] = [];
  for (const [target, mutant] of choices) {
    const clashes = ([{ code }, { start, end }]: Choice): boolean =>
      code === target.code && start < mutant.end && mutant.start < end;
    const group = groups.find((members) => !members.some(clashes));
    if (group) group.push([target, mutant]);
    else groups.push([[target, mutant]]);
  }
  return groups;
}
