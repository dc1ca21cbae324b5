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
    if (!answers.has(username)) answers.set(username, await hasRole(github, username, cache));
    return answers.get(username) === true;
  };
}

async function hasRole(github: GitHub, username: string, cache?: ReplyCache): Promise<boolean> {
  const { fork } = github.remote;
  if (fork?.owner.toLowerCase() === username.toLowerCase()) return true;
  // GitHub tells roles only to those who can write. Anyone may ask who can be assigned, which is the project's own people.
  if (fork?.outsider)
    return (
      (await unlessMissing(
        github.get(
          "assignee",
          { assignee: username },
          z.unknown().transform(() => true),
        ),
      )) === true
    );
  const reply = await unlessMissing(
    github.get("permission", { username }, z.object({ permission: z.string() }), cache),
  );
  return reply?.permission === "admin" || reply?.permission === "write";
}
