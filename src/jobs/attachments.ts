// What the operator attached, as every role gets it: text in the assignment, and images from a tool.
import { z } from "zod";
import { attachmentsFor, describeAttachment, isImage } from "../campaign/attachment/state.ts";
import { type Tool, tool } from "../engines/tools.ts";
import { fenced } from "../platform/text.ts";
import type { JobContext } from "./context.ts";

const GONE = "OMS's copy of it has been deleted.";

export function describeAttachments({ services, campaign, ticket }: JobContext): object[] {
  return attachmentsFor(campaign, ticket).map((one, index) => ({
    number: index + 1,
    about: fenced(describeAttachment(one)),
    isImage: isImage(one),
    text: "digest" in one && !isImage(one) && fenced(services.evidence.read(one.digest) ?? GONE),
  }));
}

/** Empty for a ticket with no image, so that its models are sent nothing more. */
export function imageTools({ services, campaign, ticket }: JobContext): Tool[] {
  const all = attachmentsFor(campaign, ticket);
  const view = tool(
    "view_attachment",
    "See an image that the operator attached.",
    z.object({ number: z.int() }),
    ({ number }) => {
      const one = all[number - 1];
      if (!one || !("digest" in one) || !isImage(one)) throw new Error("No image has that number in the assignment.");
      const image = services.evidence.readBytes(one.digest);
      return image ? { image, mediaType: one.mediaType } : GONE;
    },
  );
  return all.some(isImage) ? [view] : [];
}
