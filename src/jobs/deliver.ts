// The commits that are delivered are made here. Evidence binds to a tree, which no signature or identity changes.
import { readlinkSync } from "node:fs";
import { extendsBranch } from "../campaign/state.ts";
import { lastAttempt } from "../campaign/ticket/state.ts";
import { must } from "../platform/errors.ts";
import { commitTree } from "../workspace/commit.ts";
import { commitUnder, keepCommit } from "../workspace/operator.ts";
import { signsCommits } from "../workspace/signing.ts";
import type { JobContext, Runner } from "./context.ts";

const PASSPHRASE_NOTICE_MS = 10_000;

export const deliver: Runner = async (context) => {
  const { services, campaign, ticket } = context;
  const candidate = must(lastAttempt(ticket).commit, "candidate");
  const name = `${campaign.id}/signed/${candidate}`;
  if (campaign.push !== "allowed") {
    const commit = campaign.rules.signs ? await recommit(context, candidate, name, true) : candidate;
    return { type: "candidate.delivered", commit, pull: null };
  }
  // After a refused push the operator may turn signing on, or change their key or address, so Git is asked afresh.
  const commit = await recommit(context, candidate, name, await signsCommits(services.git));
  const forget = (): Promise<string> => services.git.text(["update-ref", "-d", `refs/oms/${name}`]);
  return (await import("./github.ts")).publish(context, commit, forget);
};

/**
 * Makes each commit that OMS has not pushed again, as Git is set up now. Unsigned and under the same identity, it is the
 * same commit. A signature differs every time, so the first result is kept under `name`.
 */
async function recommit(context: JobContext, candidate: string, name: string, sign: boolean): Promise<string> {
  const { services, campaign, ticket } = context;
  const { git } = services;
  const before = await git.optional(["rev-parse", "--verify", "--quiet", `refs/oms/${name}`]);
  if (before) return before;

  const { startPoint } = lastAttempt(ticket);
  const theirs = extendsBranch(campaign, ticket)
    ? startPoint.parents
    : [(await commitUnder(git, startPoint.base)) ?? startPoint.base];
  const format = "--format=%T %P%n%ct%n%B";
  const commits = await git.list([
    "log",
    "-z",
    "--reverse",
    "--no-show-signature",
    format,
    candidate,
    "--not",
    ...theirs,
  ]);
  if (sign) process.env.GPG_TTY = readlinkSync("/proc/self/fd/0");
  const screen = "Git is waiting to sign a commit. It may want a passphrase, or a touch on your key.";
  const notice = setTimeout(() => sign && context.post({ type: "job.held", screen }), PASSPHRASE_NOTICE_MS);
  let head: string | null = null;
  try {
    for (const entry of commits) {
      const [ids = "", seconds, ...message] = entry.split("\n");
      const [tree = "", first = "", ...merged] = ids.split(" ");
      const parents: string[] = [head ?? first, ...merged];
      head = await commitTree(git, {
        tree,
        parents,
        message: message.join("\n"),
        atMs: Number(seconds) * 1000,
        sign,
      });
    }
  } finally {
    clearTimeout(notice);
  }
  await keepCommit(git, name, must(head, "commit to sign"));
  return must(head, "commit to sign");
}
