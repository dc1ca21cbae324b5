import { type Report, reportSchema } from "../campaign/replies.ts";
import { deferred } from "../platform/watch.ts";
import { settle, type Tool, tool } from "./tools.ts";

const DESCRIPTION =
  'End your work. Status "done": the summary says what you did in this attempt, and commit is the message for the whole change. Status "blocked": it says what you need from the operator.';

/** What a worker says about its ending. Once it has said that it is blocked, nothing before or after undoes that. */
export class WorkerReports {
  /** Settling it ends the CLI. */
  readonly outcome = deferred<Report>();
  private blocked: Report | undefined;

  constructor(private readonly vet?: (report: Report) => Promise<void>) {}

  /** A report ends the work at once, unless `objection` has something to tell a worker who says that it is done. */
  tool(objection: () => string | null = () => null): Tool {
    return tool("report", DESCRIPTION, reportSchema, async (report) => {
      if (report.status === "blocked") {
        this.blocked ??= report;
        return settle(this.outcome, report);
      }
      await this.vet?.(report);
      return objection() ?? settle(this.outcome, report);
    });
  }

  /** The result of `work`, unless the worker reported that it is blocked before its CLI was gone. */
  async unlessBlocked(work: Promise<Report>): Promise<Report> {
    await Promise.allSettled([work]);
    return this.blocked ?? work;
  }
}
