// What the operator has handed over. A goal's attachments are the campaign's, and those of a later order its ticket's.
import { oneLine } from "../../platform/text.ts";
import type { Attachment } from "../fields.ts";
import { type Campaign, isSplit, liveCampaign, ownerOf, partsOf, type State } from "../state.ts";
import type { Ticket } from "../ticket/state.ts";

export interface Holder {
  attachments?: Attachment[] | undefined;
}

export type Offer = Attachment & { offered: string };

/** The prompt that makes the offer uses this in place of a question's id. */
export const OFFER_PROMPT = "attachments";

export const isOffer = (one: Attachment): one is Offer => "offered" in one && one.offered !== undefined;

/** A file that is handed over again replaces its older copy. A mere mention of it changes nothing. */
export function newest(all: readonly Attachment[]): Attachment[] {
  const byName = new Map<string, Attachment>();
  for (const one of all) if (!isOffer(one) || !byName.has(one.name)) byName.set(one.name, one);
  return [...byName.values()];
}

export function attach(holder: Holder, more: readonly Attachment[]): void {
  if (more.length > 0) holder.attachments = newest([...(holder.attachments ?? []), ...more]);
}

const heldBy = (holders: Holder[]): Attachment[] => newest(holders.flatMap(({ attachments = [] }) => attachments));

export function attachmentsFor(campaign: Campaign, ticket: Ticket): Attachment[] {
  return heldBy([campaign, ownerOf(campaign, ticket), ...(isSplit(campaign, ticket) ? partsOf(campaign) : [ticket])]);
}

export const allAttachments = (campaign: Campaign): Attachment[] => heldBy([campaign, ...campaign.tickets]);

/** The mentioned files that wait for the operator's yes. They block no work, and are dropped when the campaign ends. */
export function openOffers(state: State): Offer[] {
  const campaign = liveCampaign(state);
  return campaign ? allAttachments(campaign).filter(isOffer) : [];
}

export const isImage = (one: Attachment): boolean => "mediaType" in one && one.mediaType.startsWith("image/");

export function describeAttachment(one: Attachment): string {
  const name = oneLine(one.name, 200);
  if ("problem" in one) return `Not attached: ${name}. ${oneLine(one.problem, 300)}`;
  return `Attached: ${name} (${isImage(one) ? "image" : "text"}, ${Math.ceil(one.bytes / 1000)} kB)`;
}
