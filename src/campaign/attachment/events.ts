import { z } from "zod";
import { attachment, event, words } from "../fields.ts";

export const orders = [
  /** The operator's answer to OMS's offers. Each entry takes the place of the offer with its name. */
  event("attachment.decided", { words, decided: z.array(attachment) }),
  event("attachment.removed", { words, name: z.string() }),
] as const;

export type AttachmentEvent = z.infer<(typeof orders)[number]>;
