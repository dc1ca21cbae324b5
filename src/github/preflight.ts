// Finds out, before any quota is spent, whether a result could be delivered.
import { z } from "zod";
import type { MessageRule } from "../campaign/remote.ts";
import type { Git } from "../workspace/git.ts";
import { defaultBranch, tryPush } from "./branches.ts";
import { connect, type GitHub } from "./client.ts";
import { GitHubError } from "./errors.ts";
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
  if (!exists) await tryPull(github, await defaultBranch(git, github));

  const holder = remote.fork ? await connect({ ...remote, owner: remote.fork.owner, repo: remote.fork.repo }) : github;
  const rules = await pushRules(holder, branch);
  const { url } = remote.fork ?? remote;
  if (rules.forbidsCreation && !exists) {
    const fix = "Exclude oms/* from that ruleset, or work from a fork.";
    throw new GitHubError("refused", `A rule of ${url} does not let this account create ${branch}.`, fix);
  }
  if (rules.needsSignatures && !signs) {
    const fix = "Set up a signing key that GitHub knows, and run: git config commit.gpgsign true";
    throw new GitHubError("refused", `A rule of ${url} requires signed commits, and Git is not set to sign.`, fix);
  }
  return rules.messages;
}

/** A pull request from a branch to itself cannot be made, and GitHub checks the token before it says so with a 422. */
async function tryPull(github: GitHub, base: string): Promise<void> {
  try {
    await github.write("openDraft", { head: base, base, title: "OMS checks its access" }, z.unknown());
  } catch (error) {
    if (!(error instanceof GitHubError) || (error.kind === "refused" && error.status === 403)) throw error;
  }
}
