const REPORTS_PER_STEP = 5;
const MIN_BETWEEN_REPORTS = 10;

/** The proof's steps, as lines for a terminal or a log. */
export class Progress {
  constructor(private readonly say: (line: string) => void) {}

  async step<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    this.say(`proof: ${name} started`);
    const result = await work();
    this.say(`proof: ${name} done`);
    return result;
  }

  /** A step that tries `total` mutants, and calls `count` after each. */
  async mutants(total: number, where: string, work: (count: () => void) => Promise<void>): Promise<void> {
    const between = Math.max(MIN_BETWEEN_REPORTS, Math.ceil(total / REPORTS_PER_STEP));
    let done = 0;
    const count = (): void => {
      if (++done % between === 0 && done < total) this.say(`proof: ${done} of ${total} mutants tried`);
    };
    if (total > 0) await this.step(`${total} ${total === 1 ? "mutant" : "mutants"} ${where}`, () => work(count));
  }
}
