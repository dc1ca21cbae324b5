// Hands each event to the subject that knows what it means. An event that comes too late to matter changes nothing.

import { produce } from "immer";
import type { AttachmentEvent } from "./attachment/events.ts";
import { evolveAttachments, isAboutAttachments } from "./attachment/rules.ts";
import { attach } from "./attachment/state.ts";
import { checkHandlers } from "./checks/rules.ts";
import type { CampaignEvent, Dated } from "./events.ts";
import { answerHandlers } from "./goal/answer.ts";
import { noticedHandlers } from "./goal/noticed.ts";
import { accept, goalHandlers } from "./goal/rules.ts";
import { evolveWaiting, isAboutWaiting, type WaitingEvent } from "./goal/waiting.ts";
import { isStale, jobHandlers, onJobFact } from "./job/rules.ts";
import { migrate } from "./migrations.ts";
import { questionHandlers } from "./question/rules.ts";
import { archiveHandlers } from "./queue/archive.ts";
import { queueHandlers } from "./queue/rules.ts";
import type { SessionEvent } from "./session/events.ts";
import { evolveSession } from "./session/rules.ts";
import { findTicket, initialState, type State } from "./state.ts";
import type { Handlers } from "./steps.ts";
import { ticketHandlers } from "./ticket/rules.ts";

const handlers: Required<
  Omit<Handlers, (SessionEvent | WaitingEvent | AttachmentEvent)["type"] | "campaign.accepted">
> = {
  ...goalHandlers,
  ...answerHandlers,
  ...noticedHandlers,
  ...checkHandlers,
  ...ticketHandlers,
  ...jobHandlers,
  ...questionHandlers,
  ...queueHandlers,
  ...archiveHandlers,
};

export function evolve(state: State, stored: Dated<CampaignEvent>): State {
  const event = migrate(state, stored);
  return produce(state, (draft) => {
    draft.seq = event.seq;
    if (event.type === "campaign.accepted") accept(draft, event);
    else if (isAboutWaiting(event)) evolveWaiting(draft, event);
    else if (isAboutAttachments(event)) evolveAttachments(draft, event);
    else if (!(event.type in handlers)) evolveSession(draft, event as Dated<SessionEvent>);
    else if (!isStale(state, event)) handle(draft, event);
  });
}

export const campaignReducer = { name: "campaign-18", initial: initialState, evolve };

function handle(state: State, event: Dated<CampaignEvent>): void {
  const { campaign } = state;
  // Only an order can reopen a campaign that has ended.
  if (!campaign || (campaign.end && !("words" in event))) return;
  const job = "job" in event ? campaign.jobs.find(({ id }) => id === event.job) : undefined;
  const key = "ticket" in event ? event.ticket : job?.ticket;
  const ticket = key === undefined ? undefined : findTicket(campaign, key);
  if (!ticket && ("ticket" in event || "job" in event)) return;
  if (job && "nonce" in event) onJobFact(campaign, job, event.type);
  if ("attachments" in event) {
    const asked = "id" in event ? campaign.questions.find(({ id }) => id === event.id)?.ticket : null;
    attach(ticket ?? findTicket(campaign, asked ?? null) ?? campaign, event.attachments ?? []);
  }
  if ("limits" in event && event.limits) campaign.plan.limits = event.limits;
  const handler = handlers[event.type as keyof typeof handlers] as (scope: object, event: CampaignEvent) => void;
  handler({ state, campaign, ticket, job }, event);
}
