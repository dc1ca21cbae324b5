// Signing happens once, here. Evidence binds to a tree, and signing changes no tree.
import { readlinkSync } from "node:fs";
import { lastAttempt } from "../campaign/ticket/state.ts";
import { must } from "../platform/errors.ts";
import { commitTree } from "../workspace/commit.ts";
import { commitUnder, keepCommit } from "../workspace/operator.ts";
import type { JobContext, Runner } from "./context.ts";

const PASSPHRASE_NOTICE_MS = 10_000;

export const deliver: Runner = async (context) => {
  const { campaign, ticket } = context;
  const candidate = must(lastAttempt(ticket).commit, "candidate");
  const commit = campaign.rules.signs ? await signed(context, candidate) : candidate;
  if (campaign.push !== "allowed") return { type: "candidate.delivered", commit, pull: null };
  return (await import("./github.ts")).publish(context, commit);
};

/** Signs each commit that OMS made and has not pushed. A signature differs every time, so the first is kept on a ref. */
async function signed(context: JobContext, candidate: string): Promise<string> {
  const { services, campaign, ticket } = context;
  const { git } = services;
  const name = `${campaign.id}/signed/${candidate}`;
  const before = await git.optional(["rev-parse", "--verify", "--quiet", `refs/oms/${name}`]);
  if (before) return before;

  const { startPoint } = lastAttempt(ticket);
  const theirs = ticket.pull ? startPoint.parents : [(await commitUnder(git, startPoint.base)) ?? startPoint.base];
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
  process.env.GPG_TTY = readlinkSync("/proc/self/fd/0");
  const screen = "Git is waiting to sign a commit. It may want a passphrase, or a touch on your key.";
  const notice = setTimeout(() => context.post({ type: "job.held", screen }), PASSPHRASE_NOTICE_MS);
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
        sign: true,
      });
    }
  } finally {
    clearTimeout(notice);
  }
  await keepCommit(git, name, must(head, "commit to sign"));
  return must(head, "commit to sign");
}
