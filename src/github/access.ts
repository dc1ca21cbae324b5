import { z } from "zod";
import type { ReplyCache } from "./cache.ts";
import type { GitHub } from "./client.ts";
import { GitHubError, unlessMissing } from "./errors.ts";

/** A user's login, or null for a deleted account. */
export const loginSchema = z
  .object({ login: z.string().optional() })
  .nullish()
  .transform((user) => user?.login ?? null);

export const timeSchema = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

/** Throws unless the login works and may push, so that a campaign can find out before it spends anything. */
export async function checkAccess(github: GitHub): Promise<void> {
  const schema = z.object({ archived: z.boolean(), permissions: z.object({ push: z.boolean() }).optional() });
  const { archived, permissions } = await github.get("repository", {}, schema);
  const { url } = github.remote;
  if (archived) throw new GitHubError("refused", `${url} is archived.`, "Unarchive it in its settings.");
  if (permissions?.push === false) {
    const fix = "Log in with an account that can, or make origin a repository of your own.";
    throw new GitHubError("refused", `This account cannot push to ${url}.`, fix);
  }
}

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
