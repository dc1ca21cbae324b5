// Finds out, before any quota is spent, whether a result could be delivered.
import { z } from "zod";
import type { MessageRule } from "../campaign/remote.ts";
import type { Git } from "../workspace/git.ts";
import { defaultBranch, tryPush } from "./branches.ts";
import { connect, type GitHub } from "./client.ts";
import { headOf } from "./drafts.ts";
import { GitHubError } from "./errors.ts";
import { brokenMessageRule, describeRule } from "./message-rules.ts";
import { pushRules } from "./rules.ts";

export interface Delivery {
  branch: string;
  /** Any commit that this machine has. */
  commit: string;
  signs: boolean;
  /** Whether the branch and its pull request are already on GitHub. */
  exists?: boolean;
}

/** Throws when the token or a rule would stop the delivery. Returns the rules that commit messages must meet. */
export async function checkDelivery(git: Git, github: GitHub, delivery: Delivery): Promise<MessageRule[]> {
  const { branch, commit, signs, exists } = delivery;
  const { remote } = github;
  // A repository's `permissions` are the user's role. Only trying shows what the token may do.
  await tryPush(git, github, branch, commit);
  if (!exists) await tryPull(github, branch, await defaultBranch(git, github));

  const holder = remote.fork ? await connect({ ...remote, owner: remote.fork.owner, repo: remote.fork.repo }) : github;
  const rules = await pushRules(holder, branch);
  const { url } = remote.fork ?? remote;
  // A queue's branches add their issue to the name.
  const misnamed =
    brokenMessageRule(rules.branchNames, `${branch}-issue-1`) && brokenMessageRule(rules.branchNames, branch);
  if ((rules.forbidsCreation || misnamed) && !exists) {
    const why = misnamed ? ` ${describeRule(misnamed, "a branch's name")}` : "";
    const fix = "Exclude oms/* from that ruleset, or work from a fork.";
    throw new GitHubError("refused", `A rule of ${url} does not let this account create ${branch}.${why}`, fix);
  }
  if (rules.needsSignatures && !signs) {
    const fix = "Set up a signing key that GitHub knows, and run: git config commit.gpgsign true";
    throw new GitHubError("refused", `A rule of ${url} requires signed commits, and Git is not set to sign.`, fix);
  }
  return rules.messages;
}

/**
 * Asks for a pull request from the campaign's branch, which has not been pushed, so nothing can be created. GitHub checks
 * the token before it finds the branch missing. If it ever did not, the operator would be asked at the delivery instead.
 */
async function tryPull(github: GitHub, branch: string, base: string): Promise<void> {
  try {
    await github.write("openDraft", { ...headOf(github, branch), base, title: "OMS checks its access" }, z.unknown());
  } catch (error) {
    // A fine-grained token is refused with a 403, and a classic one with a 404.
    const isRefusal =
      error instanceof GitHubError && error.kind === "refused" && [403, 404].includes(error.status ?? 0);
    if (isRefusal || !(error instanceof GitHubError)) throw error;
  }
}
