// Every event that a campaign journal can hold. A released event keeps its name and fields for good.
// Schemas have files of their own so that `oms status` can replay a journal without loading them.

import { z } from "zod";
import * as attachment from "./attachment/events.ts";
import * as checks from "./checks/events.ts";
import * as goal from "./goal/events.ts";
import * as job from "./job/events.ts";
import * as question from "./question/events.ts";
import * as queue from "./queue/events.ts";
import * as session from "./session/events.ts";
import * as ticket from "./ticket/events.ts";

/** What the operator asks for. */
const orders = [
  ...goal.orders,
  ...checks.orders,
  ...ticket.orders,
  ...question.orders,
  ...session.orders,
  ...attachment.orders,
] as const;
/** What `advance` decides and does. Only these route. */
const moves = [
  ...goal.moves,
  ...ticket.moves,
  ...job.moves,
  ...question.moves,
  ...queue.moves,
  ...session.moves,
] as const;
/** What happened, as the jobs, the observer and the watchdog saw it. */
const facts = [
  ...goal.facts,
  ...ticket.facts,
  ...checks.facts,
  ...job.facts,
  ...queue.facts,
  ...session.facts,
] as const;

export const factSchema = z.discriminatedUnion("type", facts);
export const eventSchema = z.discriminatedUnion("type", [...orders, ...moves, ...facts]);

export type Order = z.infer<(typeof orders)[number]>;
export type Move = z.infer<(typeof moves)[number]>;
export type Fact = z.infer<typeof factSchema>;
export type JobFact = Extract<Fact, { nonce: string }>;
export type CampaignEvent = Order | Move | Fact;
export type Dated<Event> = Event & { seq: number; at: number };
