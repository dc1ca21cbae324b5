// What the operator has handed over. A goal's attachments are the campaign's, and those of a later order its ticket's.
import { oneLine } from "../platform/text.ts";
import type { Attachment } from "./fields.ts";
import { type Campaign, isSplit, ownerOf, partsOf } from "./state.ts";
import type { Ticket } from "./ticket/state.ts";

interface Holder {
  attachments?: Attachment[] | undefined;
}

/** A file that is named again replaces its older copy. */
export function newest(all: readonly Attachment[]): Attachment[] {
  return [...new Map(all.map((one) => [one.name, one])).values()];
}

export function attach(holder: Holder, more: readonly Attachment[]): void {
  if (more.length > 0) holder.attachments = newest([...(holder.attachments ?? []), ...more]);
}

const heldBy = (holders: Holder[]): Attachment[] => newest(holders.flatMap(({ attachments = [] }) => attachments));

export function attachmentsFor(campaign: Campaign, ticket: Ticket): Attachment[] {
  return heldBy([campaign, ownerOf(campaign, ticket), ...(isSplit(campaign, ticket) ? partsOf(campaign) : [ticket])]);
}

export const allAttachments = (campaign: Campaign): Attachment[] => heldBy([campaign, ...campaign.tickets]);

export const isImage = (one: Attachment): boolean => "mediaType" in one && one.mediaType.startsWith("image/");

export function describeAttachment(one: Attachment): string {
  const name = oneLine(one.name, 200);
  if ("problem" in one) return `Not attached: ${name}. ${oneLine(one.problem, 300)}`;
  return `Attached: ${name} (${isImage(one) ? "image" : "text"}, ${Math.ceil(one.bytes / 1000)} kB)`;
}
