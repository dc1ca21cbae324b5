// The goal before this one. Its planner always hears of it, and every role does when this one is a follow-up.
import { supportLines } from "../campaign/goal/answer.ts";
import { goalTicket, partsOf } from "../campaign/state.ts";
import { passed } from "../campaign/ticket/state.ts";
import { clip } from "../platform/text.ts";
import type { JobContext } from "./context.ts";
import { quoted } from "./evidence-text.ts";

const MAX_CHARS = 4000;

const short = (lines: readonly string[]): string | null => quoted(clip(lines.join("\n"), MAX_CHARS));

export function describeLastGoal({ state: { previous }, campaign, ticket }: JobContext): object | null {
  if (campaign.revision) {
    // The campaign before a revision is the revised one, or has nothing to do with it.
    const { followed } = campaign.revision;
    return followed ? { followsUp: true, lastGoal: short([followed.goal]), lastAnswer: quoted(followed.answer) } : null;
  }
  const goal = previous && goalTicket(previous);
  const plans = ticket.kind === "goal" && ["planning", "answering"].includes(ticket.phase.name);
  if (!previous?.end || !goal || !(plans || campaign.followsUp)) return null;
  const summaries = [...partsOf(previous), goal].flatMap(({ attempts }) => attempts.findLast(passed)?.summary ?? []);
  const graded = goal.attempts.findLast(({ grade }) => grade)?.grade?.summary;
  return {
    followsUp: campaign.followsUp,
    hasLastResult: campaign.hasLastResult,
    ending: previous.end.ending,
    lastGoal: short([previous.goal]),
    lastWords: short(goal.notes),
    lastAnswer: previous.answer && quoted([previous.answer.text, ...supportLines(previous.answer)].join("\n")),
    lastCriteria: short(goal.brief?.criteria.map((criterion) => `- ${criterion}`) ?? []),
    lastResult: short([previous.end.reason ?? [], graded ? `The grader: ${graded}` : [], summaries].flat()),
  };
}
