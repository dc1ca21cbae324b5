// Which repository has the issues and takes the pull requests, and which one holds OMS's branches.
import { z } from "zod";
import type { Remote } from "../campaign/remote.ts";
import { OmsError } from "../platform/errors.ts";
import type { Git } from "../workspace/git.ts";
import { connect } from "./client.ts";
import { GitHubError, unlessMissing } from "./errors.ts";
import { findRemotes } from "./remote.ts";

const nameSchema = z.object({ id: z.number(), name: z.string(), owner: z.object({ login: z.string() }) });
const repositorySchema = nameSchema.extend({
  archived: z.boolean(),
  has_issues: z.boolean().optional(),
  permissions: z.object({ push: z.boolean() }).optional(),
  parent: nameSchema.optional(),
});
type Known = z.infer<typeof repositorySchema> & { remote: Remote };

export interface Needs {
  queue: boolean;
  sharedQueue: boolean;
}

/** Throws unless the login works and a pull request could be delivered, so that a campaign finds out before it spends. */
export async function chooseRemote(git: Git, needs: Needs): Promise<Remote> {
  const [first, ...rest] = await findRemotes(git);
  if (!first)
    throw new OmsError("This repository has no remote on GitHub.", "Add one, or ask for a local branch instead.");
  const origin = await describe(first);
  const others: Known[] = [];
  if (origin.parent || !canPush(origin)) {
    for (const remote of rest.filter(({ host }) => host === first.host))
      others.push(...[(await unlessMissing(describe(remote))) ?? []].flat());
  }
  const base = await baseFor(git, origin, others);
  const isFork = (one: Known): boolean => one.parent?.id === base.id && canPush(one);
  const head = base === origin && canPush(origin) ? origin : [origin, ...others].find(isFork);
  const { url } = base.remote;
  if (base.archived) throw new GitHubError("refused", `${url} is archived.`, "Unarchive it in its settings.");
  if (!head) {
    const fix = "Log in with an account that can, or fork it and add your fork as a remote: gh repo fork --remote";
    throw new GitHubError("refused", `This account cannot push to ${origin.remote.url}.`, fix);
  }
  if (needs.queue && base.has_issues === false) {
    const fix = "Turn them on in its settings, or name the repository that has them: gh repo set-default";
    throw new GitHubError("refused", `${url} has its issues turned off, so it has no queue.`, fix);
  }
  if (needs.queue && needs.sharedQueue && !canPush(base)) {
    const problem = `Claims on a shared queue count only from those who can write to ${url}, and this account cannot.`;
    throw new GitHubError("refused", problem, 'Set "shared_queue" to false.');
  }
  if (head === base) return base.remote;
  const fork = { id: head.id, name: head.remote.name, url: head.remote.url, owner: head.owner.login, repo: head.name };
  return { ...base.remote, fork: { ...fork, outsider: !canPush(base) } };
}

/** A fork is its own project when gh has been told so, or when it has issues and no remote names its parent. */
async function baseFor(git: Git, origin: Known, others: readonly Known[]): Promise<Known> {
  const { parent, remote } = origin;
  if (!parent) return origin;
  const told = (await git.optional(["config", "--get", `remote.${remote.name}.gh-resolved`]))?.toLowerCase();
  if (told === "base" || told === `${origin.owner.login}/${origin.name}`.toLowerCase()) return origin;
  const upstream = others.find(({ id }) => id === parent.id);
  if (upstream) return upstream;
  if (!told && origin.has_issues !== false) return origin;
  const [owner, repo] = [parent.owner.login, parent.name];
  return describe({ ...remote, name: "", owner, repo, url: new URL(`/${owner}/${repo}`, remote.url).href });
}

async function describe(remote: Remote): Promise<Known> {
  return { ...(await (await connect(remote)).get("repository", {}, repositorySchema)), remote };
}

function canPush({ permissions, archived }: Known): boolean {
  return permissions?.push !== false && !archived;
}
