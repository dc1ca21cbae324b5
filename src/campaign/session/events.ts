import { z } from "zod";
import { event, words } from "../fields.ts";
import { cause, engine, tokens } from "../job/events.ts";
import { pullSight } from "../pull/fields.ts";

export const orders = [event("engines.unparked", { words })] as const;
export const moves = [event("wake.claimed", { wake: z.number() })] as const;
export const facts = [
  /** Without `routineWakes`, as in older journals, each wake is a turn of the conductor's model. */
  event("session.started", {
    routineWakes: z.boolean().optional(),
    checkout: z.string().optional(),
    claudeOnly: z.boolean().optional(),
  }),
  event("session.resumed", { jumpMs: z.number() }),
  event("wake.sent", { wake: z.number() }),
  event("watchdog.repaired", { what: z.string() }),
  event("engine.parked", { engine, until: z.number(), message: z.string() }),
  event("conductor.interrupted", { cause, message: z.string() }),
  /** Of a pull request that no running campaign looks after. */
  event("pull.seen", { url: z.string(), sight: pullSight }),
  event("conductor.used", { session: z.string(), tokens }),
] as const;

export type SessionEvent = z.infer<(typeof orders | typeof moves | typeof facts)[number]>;
