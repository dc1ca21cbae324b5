// Shares the trials of many mutants among the lanes. A runner pays for each change of test file, so each lane stays with
// one group of tests while any mutant waits there.
import type { Judge, Verdict } from "./kills.ts";
import type { Session } from "./session.ts";

/** A second lane joins a group only when this many mutants wait for it, or when they may take this long. */
const WORTH_JOINING = 12;
const WORTH_JOINING_MS = 20_000;

const isWorthJoining = ({ group }: Judge, waiting: number): boolean =>
  waiting >= WORTH_JOINING || waiting * group.durationMs >= WORTH_JOINING_MS;

interface Step {
  judge: Judge;
  isQuick: boolean;
}

interface Route {
  id: number;
  /** The steps that are left, unless one kills the mutant. */
  steps: Step[];
  outcome: Outcome;
}

export interface Outcome {
  kills: [Judge, Verdict & { kind: "killed" }][];
  isUnsteady: boolean;
}

export class Sweep {
  readonly outcomes = new Map<number, Outcome>();
  /** The mutants that wait for each group. */
  private readonly queues: Map<Judge, Route[]>;
  private readonly busy = new Map<Session, Judge>();
  private sleepers: (() => void)[] = [];

  /** Every group gets its quick trial of a mutant before any gets a thorough one.  */
  constructor(
    judges: readonly Judge[],
    ids: readonly number[],
    private readonly options: { everyKiller: boolean; isThorough: boolean },
  ) {
    this.queues = new Map(judges.map((judge) => [judge, []]));
    for (const id of ids) {
      const reaching = judges.filter(({ group }) => group.reaches(id));
      const asked = options.everyKiller || options.isThorough ? [] : reaching;
      const kills = asked.flatMap((judge): Outcome["kills"] => {
        const verdict = judge.early.get(id);
        return verdict?.kind === "killed" ? [[judge, verdict]] : [];
      });
      const quick = asked.filter(({ early }) => !early.has(id)).map((judge) => ({ judge, isQuick: true }));
      const thorough = [...reaching].reverse().map((judge) => ({ judge, isQuick: false }));
      const outcome = { kills, isUnsteady: false };
      this.outcomes.set(id, outcome);
      if (kills.length === 0) this.advance({ id, steps: [...quick, ...thorough], outcome });
    }
  }

  /** How many mutants wait for a lane. */
  get waiting(): number {
    return [...this.queues.values()].reduce((sum, { length }) => sum + length, 0);
  }

  /** Whether one more lane would find enough to do. */
  get needsHelp(): boolean {
    return [...this.queues].some(([judge, { length }]) => isWorthJoining(judge, length));
  }

  /** One lane's share. It ends when no trial is left in any lane. */
  async work(session: Session, onSettled: () => void): Promise<void> {
    let last: Judge | undefined;
    for (;;) {
      const judge = last && this.queues.get(last)?.length ? last : this.choose();
      const route = judge && this.queues.get(judge)?.shift();
      if (judge && route) {
        last = judge;
        await this.take(session, judge, route);
        if (route.steps.length === 0) onSettled();
      } else if (this.busy.size === 0) return;
      else await new Promise<void>((wake) => this.sleepers.push(wake));
    }
  }

  /** Quick trials move through the groups in order and thorough ones come back, so a group is seldom visited a third time. */
  private choose(): Judge | undefined {
    const taken = new Set(this.busy.values());
    const open = [...this.queues].filter(([judge, { length }]) =>
      taken.has(judge) ? isWorthJoining(judge, length) : length > 0,
    );
    const free = open.filter(([judge]) => !taken.has(judge));
    const choices = free.length > 0 ? free : open;
    return (choices.find(([, routes]) => routes.some(({ steps }) => steps[0]?.isQuick)) ?? choices.at(-1))?.[0];
  }

  private async take(session: Session, judge: Judge, route: Route): Promise<void> {
    this.busy.set(session, judge);
    try {
      const isQuick = route.steps.shift()?.isQuick;
      const verdict = await (isQuick ? judge.quickly(session, route.id) : judge.thoroughly(session, route.id));
      if (verdict.kind === "killed") route.outcome.kills.push([judge, verdict]);
      if (verdict.kind === "killed" && !this.options.everyKiller) route.steps = [];
      route.outcome.isUnsteady ||= verdict.kind === "unsteady";
      this.advance(route);
    } finally {
      this.busy.delete(session);
      for (const wake of this.sleepers.splice(0)) wake();
    }
  }

  private advance(route: Route): void {
    const [next] = route.steps;
    if (next) this.queues.get(next.judge)?.push(route);
  }
}
