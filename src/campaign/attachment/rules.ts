// The operator attaches something that was only mentioned, or takes an attachment back.

import type { CampaignEvent } from "../events.ts";
import { release } from "../job/rules.ts";
import { isLive, type Job } from "../job/state.ts";
import { type Campaign, type State, ticketOf } from "../state.ts";
import type { AttachmentEvent } from "./events.ts";
import { attachmentsFor, type Holder, isOffer } from "./state.ts";

export function isAboutAttachments<Event extends CampaignEvent>(event: Event): event is Event & AttachmentEvent {
  return event.type.startsWith("attachment.");
}

export function evolveAttachments(state: State, event: AttachmentEvent): void {
  const { campaign } = state;
  if (event.type === "attachment.removed") {
    // A conversation that has seen the attachment would send it again with each request, so the job starts a new one.
    for (const job of jobsGiven(campaign, event.name)) {
      job.session = null;
      if (campaign && isLive(job)) release(campaign, job);
    }
    if (campaign) campaign.worker = null;
    for (const holder of holders(state))
      if (holder.attachments) holder.attachments = holder.attachments.filter(({ name }) => name !== event.name);
    return;
  }
  for (const answer of event.decided) {
    for (const holder of holders(state))
      holder.attachments &&= holder.attachments.map((one) => (isOffer(one) && one.name === answer.name ? answer : one));
    // A running role is restarted in its own conversation, so that it hears at once.
    for (const job of jobsGiven(campaign, answer.name)) if (campaign && isLive(job)) release(campaign, job);
  }
}

/** An ended campaign counts, because a follow-up inherits its attachments. */
function holders({ campaign, waiting }: State): Holder[] {
  return [...(campaign ? [campaign, ...campaign.tickets] : []), ...waiting.map(({ request }) => request)];
}

/** The jobs whose model is given the content of this attachment. */
function jobsGiven(campaign: Campaign | null, name: string): Job[] {
  if (!campaign) return [];
  const isGiven = (job: Job): boolean =>
    attachmentsFor(campaign, ticketOf(campaign, job.ticket)).some((one) => one.name === name && "digest" in one);
  return campaign.jobs.filter((job) => job.engine !== null && isGiven(job));
}

export function removalRefusal(state: State, name: string): string | null {
  const names = new Set(holders(state).flatMap(({ attachments = [] }) => attachments.map((one) => one.name)));
  return names.has(name) ? null : `No attachment has that name. There are: ${JSON.stringify([...names])}.`;
}
