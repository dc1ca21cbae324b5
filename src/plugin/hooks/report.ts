// A reviewer's report passes or fails its gate. Claude Code shows it in one hook, and lets the lead be told in another.
import { guidance } from "../content.ts";
import { describeNext, paragraphs } from "../guide.ts";
import { advance, diffStat } from "../project/advance.ts";
import type { Project } from "../project/project.ts";
import { currentRun } from "../session/next.ts";
import { witness } from "../session/reviews.ts";
import { ledgerKey } from "../session/state.ts";
import type { HookEvent, Reply } from "./event.ts";

export async function onReport(project: Project, { agent, text }: NonNullable<HookEvent["report"]>): Promise<void> {
  const moment = await project.look();
  const before = moment.session.review;
  if (before?.status !== "pending") return;
  const stat = await diffStat(project, moment.tree);
  const session = project.changeSession((known) => witness(known, agent, text, moment, stat));
  const { review } = session;
  if (!review || (review.status === "pending" && review.witnessed.length === before.witnessed.length)) return;
  const name = review.status === "pending" ? "review-unnamed" : `review-${review.status}`;
  // A hook has too little time to run the checks.
  const followed = review.status === "approved" && currentRun(session)?.passed && (await advance(project));
  const news = paragraphs(guidance(project.host, name, { agent, subject: ledgerKey(review) }), followed);
  project.changeSession(() => [{ type: "news-kept", text: news }]);
}

export function tellLead(project: Project, kind: NonNullable<Reply>["kind"]): Reply {
  const { untold } = project.session();
  if (!untold) return null;
  const session = project.changeSession(() => [{ type: "news-kept", text: null }]);
  return { kind, text: paragraphs(untold, describeNext(project.host, session)) };
}
