import { z } from "zod";
import type { ReplyCache } from "./cache.ts";
import type { GitHub } from "./client.ts";
import { unlessMissing } from "./errors.ts";

/** A user's login, or null for a deleted account. */
export const loginSchema = z
  .object({ login: z.string().optional() })
  .nullish()
  .transform((user) => user?.login ?? null);

export const timeSchema = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

export type CanWrite = (login: string | null) => Promise<boolean>;

/** Asks once for each person, so make a new one for each poll. An app has no role, and does not count. */
export function writeAccess(github: GitHub, cache?: ReplyCache): CanWrite {
  const answers = new Map<string, boolean>();
  return async (username) => {
    if (!username || username.endsWith("[bot]")) return false;
    if (!answers.has(username)) {
      const schema = z.object({ permission: z.string() });
      const reply = await unlessMissing(github.get("permission", { username }, schema, cache));
      answers.set(username, reply?.permission === "admin" || reply?.permission === "write");
    }
    return answers.get(username) === true;
  };
}
