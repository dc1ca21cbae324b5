import { z } from "zod";
import { clip } from "../../platform/text.ts";
import type { Project } from "../project/project.ts";
import { describeStory, prdSummary, storyLine } from "../session/describe.ts";
import * as prd from "../session/prd.ts";
import { type Session, timestamp } from "../session/state.ts";
import { type PrdArgs, prdArguments } from "./prd-args.ts";
import { pendingReview, requestVerification, submitApproval, submitScorecard } from "./review-actions.ts";
import { needed, tool, withNext } from "./tool.ts";

const LAST_PRIORITY = 99;

const now = (): string => timestamp(Date.now());
const listOf = (session: Session): string =>
  [prdSummary(prd.needPrd(session)), ...prd.needPrd(session).stories.map(storyLine)].join("\n");
const showStory = (session: Session, { storyId }: PrdArgs): string =>
  describeStory(prd.findStory(session, needed(storyId, "storyId")));

const ACTIONS = {
  init: (project, { task }) => listOf(project.changeSession((session) => prd.initPrd(session, needed(task, "task")))),
  refine: (project, { task, stories }) =>
    listOf(project.changeSession((session) => prd.refinePrd(session, task, needed(stories, "stories"), now()))),
  "add-story": (project, { title, acceptanceCriteria, priority = LAST_PRIORITY }) => {
    const draft = {
      title: needed(title, "title"),
      acceptanceCriteria: needed(acceptanceCriteria, "acceptanceCriteria"),
      priority,
    };
    return listOf(project.changeSession((session) => prd.addStory(session, draft, now())));
  },
  "next-story": (project) => {
    const document = prd.needPrd(project.session());
    const next = prd.nextStory(document);
    return next ? describeStory(next) : `No story is open. ${prdSummary(document)}.`;
  },
  "get-story": (project, args) => showStory(project.session(), args),
  "verify-criterion": (project, args) => {
    const given = [
      needed(args.storyId, "storyId"),
      needed(args.criterionIndex, "criterionIndex"),
      needed(args.verified, "verified"),
    ] as const;
    return showStory(
      project.changeSession((session) => prd.verifyCriterion(session, ...given)),
      args,
    );
  },
  "mark-passes": async (project, { storyId }) => {
    const { tree } = await project.look();
    return listOf(project.changeSession((session) => prd.markPasses(session, needed(storyId, "storyId"), tree)));
  },
  "unmark-passes": (project, args) =>
    showStory(
      project.changeSession((session) => prd.unmarkPasses(session, needed(args.storyId, "storyId"))),
      args,
    ),
  list: (project) => listOf(project.session()),
  status: (project) => {
    const session = project.session();
    const document = prd.needPrd(session);
    const progress = session.progress?.split("\n").slice(-20).join("\n") ?? "(none)";
    return `Task: ${document.task}\n${prdSummary(document)}\nNext: ${prd.nextStory(document)?.id ?? "none"}\nLatest progress:\n${clip(progress, 8000)}`;
  },
  "init-progress": (project) => {
    project.changeSession((session) => prd.logProgress(session, null, now()));
    return "The progress log is .snow/oms-state/progress.txt.";
  },
  "log-progress": (project, { message }) => {
    project.changeSession((session) => prd.logProgress(session, needed(message, "message"), now()));
    return "Logged.";
  },
  "submit-gate": submitScorecard,
  "request-verification": requestVerification,
  "submit-approval": submitApproval,
  "get-pending-verification": pendingReview,
} satisfies Record<string, (project: Project, args: PrdArgs) => Promise<string> | string>;

const CHANGES_STORIES = ["refine", "add-story", "verify-criterion", "mark-passes", "unmark-passes"];

const action = z.enum(Object.keys(ACTIONS) as (keyof typeof ACTIONS)[]);
export const prdTool = tool({ action, ...prdArguments }, async (project, args) => {
  const reply = await ACTIONS[args.action](project, args);
  if (!CHANGES_STORIES.includes(args.action)) return reply;
  await project.look();
  return withNext(project, reply);
});
