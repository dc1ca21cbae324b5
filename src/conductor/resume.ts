// Goes on with a pull request whose campaign has ended: a new campaign, on the same branch and to the same criteria.
import type { Accepted, GoalRequest } from "../campaign/goal/events.ts";
import { fetchBranch } from "../github/branches.ts";
import { connect } from "../github/client.ts";
import { asPullRequest, pullSchema } from "../github/drafts.ts";
import { must, OmsError } from "../platform/errors.ts";
import type { Services } from "../runtime/services.ts";
import { keepCommit } from "../workspace/operator.ts";
import { attachmentsFrom, inheritanceFrom, replayCampaign } from "./inherit.ts";

type Terms = Pick<Accepted, "goal" | "base" | "branch" | "remote" | "attachments" | "resumes">;

/** What a campaign takes from the one that last pushed to pull request `number`. */
export async function termsToResume(
  services: Services,
  number: number,
  { id, words, revises }: GoalRequest,
): Promise<Terms> {
  const { git, facts } = services;
  const { pulls } = facts.state();
  const pull = pulls.findLast((one) => one.number === number);
  if (!pull?.remote) {
    const open = pulls.flatMap((one) => (one.sight.state === "open" ? [`#${one.number}`] : [])).join(", ");
    throw new OmsError(`OMS knows no open pull request #${number} of its own.`, `It knows: ${open || "none"}.`);
  }
  const { url, branch, remote } = pull;
  const github = await connect(remote);
  const { state } = asPullRequest(await github.get("pull", { pull_number: number }, pullSchema));
  const head = state === "open" ? await fetchBranch(git, github, branch) : null;
  if (!head) throw new OmsError(`Pull request #${number} is no longer open.`, "Give a new goal instead.");

  const { last, removed } = replayCampaign(services, pull.campaign);
  // A ticket that is being planned again has no brief, so the criteria are those of the last ticket that has one.
  const tickets = last.tickets.filter((one) => one.pull?.url === url);
  const ticket = must(tickets.findLast(({ brief }) => brief) ?? tickets.at(-1), "ticket of a pull request");
  const inherited = inheritanceFrom(last, ticket, head);
  const issue = ticket.issue ? { title: ticket.title, body: ticket.issue.body } : (last.resumes?.issue ?? null);
  // A person may have rebased the branch, and its first base may be gone from this machine since.
  const base = (await git.optional(["rev-parse", "--verify", "--quiet", `${ticket.base}^{commit}`])) ?? head;
  await keepCommit(git, `${id}/first-base`, base);
  return {
    goal: ticket.issue ? `Go on with pull request #${number}, for issue #${ticket.issue.number}.` : last.goal,
    ...{ branch, remote, base },
    attachments: attachmentsFrom(last, ticket, removed),
    resumes: { ...inherited, number, url, issue, notes: [...inherited.notes, ...(revises ? [] : [words])] },
  };
}
