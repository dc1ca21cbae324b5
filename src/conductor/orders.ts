// Turns what the conductor passes on into an order, in the operator's own words.
import { z } from "zod";
import { removalRefusal } from "../campaign/attachment/rules.ts";
import type { Order } from "../campaign/events.ts";
import { QUESTIONS } from "../campaign/question/kinds.ts";
import { type Campaign, findTicket, freshKey, goalTicket } from "../campaign/state.ts";
import { nextAttempt } from "../campaign/ticket/state.ts";
import { OmsError } from "../platform/errors.ts";
import { attemptWorktree } from "../runtime/paths.ts";
import type { Services } from "../runtime/services.ts";
import { limitsOf } from "../sandbox/limits.ts";
import { readSettings } from "../verify/settings.ts";
import { commitTree } from "../workspace/commit.ts";
import { mergeCommits } from "../workspace/merge.ts";
import { commitEditsSince, keepCommit } from "../workspace/operator.ts";
import { Worktree } from "../workspace/worktree.ts";
import { revisionRequest, startOrQueue } from "./accept.ts";
import { readAttachments } from "./attachments.ts";
import type { OperatorVoice } from "./operator-voice.ts";
import { resultToRevise } from "./revision.ts";

export const steeringSchema = z.object({
  kind: z.enum([
    "answer",
    "guide",
    "replan",
    "revise",
    "drop",
    "revive",
    "extend",
    "unpark",
    "checks",
    "start_goal",
    "cancel_goal",
    "remove_attachment",
  ]),
  question: z.string().optional().describe("answer: the question's id."),
  agreed: z.boolean().optional().describe("answer, to a yes-or-no question: whether the operator said yes."),
  ticket: z
    .string()
    .optional()
    .describe("guide, drop, revive: the ticket's key. replan: leave out for the whole goal."),
  goal: z.string().optional().describe("start_goal, cancel_goal: the queued goal's id."),
  branch: z.string().optional().describe("revise: the result's branch. Leave out for the last result."),
  notes: z
    .array(z.string().trim().min(1))
    .optional()
    .describe("revise: their message cut into its separate points, each word for word. Leave out for one point."),
  attachment: z.string().optional().describe("remove_attachment: its name."),
  with_edits: z.boolean().optional().describe("revive: start from the files in the operator's checkout."),
  hours: z.number().positive().max(720).optional().describe("extend: by how long."),
});
type Steering = z.infer<typeof steeringSchema>;

function required<T>(value: T | undefined, name: string): T {
  if (value === undefined) throw new OmsError(`This order needs "${name}".`, "Call again with it.");
  return value;
}

export async function orderFrom(services: Services, steering: Steering, voice: OperatorVoice): Promise<Order> {
  if (steering.kind === "start_goal" || steering.kind === "cancel_goal") {
    const type = steering.kind === "start_goal" ? "goal.released" : "goal.cancelled";
    return { type, id: required(steering.goal, "goal"), words: (await voice.take()).words };
  }
  if (steering.kind === "remove_attachment") {
    const name = required(steering.attachment, "attachment");
    // A wrong name is refused first, so that it does not use up the operator's words.
    const refused = removalRefusal(services.facts.state(), name);
    if (refused) throw new OmsError(refused, "Call again with one of these, or tell the operator.");
    const { words } = await voice.take();
    voice.onRemoved(name);
    return { type: "attachment.removed", name, words };
  }
  if (steering.kind === "revise") return reviseFrom(services, steering, voice);
  const { campaign } = services.facts.state();
  if (!campaign) throw new OmsError("There is no campaign yet.", "Ask the operator for a goal.");
  if (steering.kind === "answer") return answerFrom(services, campaign, steering, voice);
  // The file is read first, so that a mistake in it does not use up the operator's words.
  const limits = steering.kind === "revive" ? currentLimits(services) : undefined;
  const message = await voice.take();
  const { words } = message;
  if (steering.kind === "unpark") return { type: "engines.unparked", words };
  if (steering.kind === "checks") return { type: "checks.disputed", words };
  if (steering.kind === "extend")
    return { type: "deadline.extended", words, byMs: required(steering.hours, "hours") * 3_600_000 };
  const whole = steering.kind === "replan" ? goalTicket(campaign)?.key : undefined;
  const ticket = required(steering.ticket ?? whole, "ticket");
  if (steering.kind === "drop") return { type: "ticket.dropped", ticket, words };
  const said = { ticket, words, attachments: await readAttachments(services, message, services.repository.root) };
  if (steering.kind === "guide") return { type: "ticket.guided", ...said };
  if (steering.kind === "replan")
    return { type: "ticket.replanned", ...said, files: await saveWork(services, campaign, ticket) };
  const edits = steering.with_edits ? await withEdits(services, campaign, ticket) : null;
  return { type: "ticket.revived", ...said, key: freshKey(campaign, ticket), edits, limits };
}

async function reviseFrom(services: Services, steering: Steering, voice: OperatorVoice): Promise<Order> {
  const { branch } = resultToRevise(services.facts.state(), steering.branch);
  const message = await voice.take();
  const { words } = message;
  // The model may cut the operator's words into notes, but not write any. Failing that, the whole message is one note.
  const { notes: pieces = [] } = steering;
  const isVerbatim = pieces.length > 0 && pieces.every((piece) => words.toLowerCase().includes(piece.toLowerCase()));
  const notes = (isVerbatim ? pieces : [words]).map((text) => ({ place: null, text }));
  const attachments = await readAttachments(services, message, services.repository.root);
  return startOrQueue(services, revisionRequest(branch, notes, { words, attachments }));
}

/** The plan is sealed, but an operator whose work a limit has stopped must be able to raise it. */
function currentLimits({ repository }: Services): Campaign["plan"]["limits"] {
  return readSettings(repository.root).limits;
}

/** What a worker has written and not yet reported, so that the next one goes on from it. */
async function saveWork({ repository, git }: Services, campaign: Campaign, key: string): Promise<string | null> {
  const ticket = findTicket(campaign, key);
  const attempt = ticket?.attempts.at(-1);
  if (!ticket || !attempt || attempt.commit) return null;
  const worktree = attemptWorktree(repository, campaign, ticket, attempt);
  if (!worktree.filled || worktree.provided === null) return null;
  const { start, parents } = attempt.startPoint;
  const tree = await worktree.snapshot(start, limitsOf(campaign.plan).file_mb);
  const commit = await commitTree(git, { tree, parents, message: "Work so far\n", atMs: Date.now() });
  await keepCommit(git, `${campaign.id}/tickets/${key}/${attempt.number}-superseded`, commit);
  return commit;
}

/** The ticket's last files with the operator's checkout merged in. Where the two differ, the operator is right. */
async function withEdits({ repository, git }: Services, campaign: Campaign, key: string): Promise<string | null> {
  const ticket = findTicket(campaign, key);
  const start = ticket && nextAttempt(ticket)?.startPoint.start;
  if (!start) return null;
  const theirs = await commitEditsSince(repository, campaign.base, campaign.plan.copy);
  const { tree } = await mergeCommits(new Worktree(repository, `edits-${campaign.id}`), start, theirs, ["-Xtheirs"]);
  const commit = await commitTree(git, { tree, parents: [start], message: "The operator's edits\n", atMs: Date.now() });
  await keepCommit(git, `operator/${commit}`, commit);
  return commit;
}

async function answerFrom(
  services: Services,
  campaign: Campaign,
  steering: Steering,
  voice: OperatorVoice,
): Promise<Order> {
  const id = required(steering.question, "question");
  const question = campaign.questions.find((open) => open.id === id);
  if (!question) throw new OmsError(`The question ${id} is not open.`, "Read the status for those that are.");
  if (QUESTIONS[question.kind].consent) {
    throw new OmsError(
      "Refused: only the operator can answer this, in OMS's own prompt.",
      "Tell them to press F2 and answer there.",
    );
  }
  const agreed = QUESTIONS[question.kind].yesOrNo ? required(steering.agreed, "agreed") : true;
  const job = campaign.jobs.find((one) => one.id === question.subjects[0]);
  const limits = job?.interruption?.cause === "limit" ? currentLimits(services) : undefined;
  const message = await voice.take(question.askedSeq);
  const attachments = await readAttachments(services, message, services.repository.root);
  return { type: "question.answered", id, agreed, words: message.words, attachments, limits };
}
