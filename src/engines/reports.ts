import { type Report, reportSchema } from "../campaign/answers.ts";
import { deferred } from "../platform/watch.ts";
import { type Tool, tool } from "./tools.ts";

const DESCRIPTION =
  'End your work. Status "done": the summary says what you changed and why. Status "blocked": it says what you need from the operator.';

/** What a worker says about its ending. Once it has said that it is blocked, nothing before or after undoes that. */
export class WorkerReports {
  /** Settling it ends the CLI. */
  readonly outcome = deferred<Report>();
  private blocked: Report | undefined;

  /** "Blocked" ends the work at once, so that a crash or a later turn cannot lose the reason. */
  tool(onDone: (report: Report) => string | Promise<string>): Tool {
    return tool("report", DESCRIPTION, reportSchema, (report) => {
      if (report.status === "done") return onDone(report);
      this.blocked ??= report;
      this.outcome.resolve(report);
      return new Promise(() => {});
    });
  }

  /** The result of `work`, unless the worker reported that it is blocked before its CLI was gone. */
  async unlessBlocked(work: Promise<Report>): Promise<Report> {
    await Promise.allSettled([work]);
    return this.blocked ?? work;
  }
}
