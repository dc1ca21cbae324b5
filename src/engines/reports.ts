import { type Report, reportSchema } from "../campaign/answers.ts";
import { deferred } from "../platform/watch.ts";
import { type Tool, tool } from "./tools.ts";

const DESCRIPTION =
  'End your work. Status "done": the summary says what you did in this attempt, and commit is the message for the whole change. Status "blocked": it says what you need from the operator.';

/** What a worker says about its ending. Once it has said that it is blocked, nothing before or after undoes that. */
export class WorkerReports {
  /** Settling it ends the CLI. */
  readonly outcome = deferred<Report>();
  private blocked: Report | undefined;
  private details: Pick<Report, "commit" | "answers" | "noticed"> = {};

  constructor(private readonly vet?: (report: Report) => Promise<void>) {}

  /** "Blocked" ends the work at once, so that a crash or a later turn cannot lose the reason. */
  tool(onDone: (report: Report) => string | Promise<string>): Tool {
    return tool("report", DESCRIPTION, reportSchema, async (report) => {
      if (report.status === "done") {
        await this.vet?.(report);
        this.details = { commit: report.commit, answers: report.answers, noticed: report.noticed };
        return onDone(report);
      }
      this.blocked ??= report;
      this.outcome.resolve(report);
      return new Promise<string>(() => {});
    });
  }

  /** The result of `work`, unless the worker reported that it is blocked before its CLI was gone. */
  async unlessBlocked(work: Promise<Report>): Promise<Report> {
    await Promise.allSettled([work]);
    return this.blocked ?? { ...(await work), ...this.details };
  }
}
