// Making candidates, and judging them by everything but a model.

import type { CommitMessage } from "../campaign/replies.ts";
import { waivedFor, withParts } from "../campaign/state.ts";
import { messageFor } from "../campaign/ticket/message.ts";
import { lastAttempt } from "../campaign/ticket/state.ts";
import type { Verification } from "../campaign/verification.ts";
import { withoutReferences } from "../github/markdown.ts";
import { redact } from "../platform/redact.ts";
import { printable } from "../platform/text.ts";
import { formatMessage } from "../workspace/message.ts";
import { keepCommit } from "../workspace/operator.ts";
import { commitForDelivery } from "../workspace/sign-off.ts";
import type { JobContext } from "./context.ts";

/** Dated from the attempt, so that making it again after a crash gives the same commit. */
export function commitFor(
  { services, ticket }: JobContext,
  tree: string,
  parents: readonly string[],
  { subject, body }: CommitMessage = messageFor(ticket, lastAttempt(ticket)),
): Promise<string> {
  // GitHub would act on "fixes #12" in a message, and a model or a stranger may have written it.
  const text = withoutReferences(formatMessage(redact(subject), printable(redact(body))));
  return commitForDelivery(services.git, {
    tree,
    parents,
    message: `${text.trim()}\n`,
    atMs: lastAttempt(ticket).startedAt,
  });
}

export async function keepAttemptCommit(
  { services, campaign, ticket }: JobContext,
  name: string,
  commit: string,
): Promise<string> {
  await keepCommit(services.git, `${campaign.id}/tickets/${ticket.key}/${lastAttempt(ticket).number}-${name}`, commit);
  return commit;
}

/** The sealed checks and the secret scan, under every ruling that the operator and the advisor have made. */
export function verifyCandidate(context: JobContext, base: string, candidate: string): Promise<Verification> {
  const { state, campaign, ticket } = context;
  return context.verifier.verify({
    base,
    candidate,
    scanned: lastAttempt(ticket).startPoint.parents.filter((parent) => parent !== candidate),
    unsealed: withParts(campaign, ticket).flatMap(({ unsealed }) => unsealed.map(({ path }) => path)),
    waived: waivedFor(state, ticket),
    knownFlakes: state.knownFlakes,
    approved: campaign.approved,
    tolerateBaseFailures: ticket.kind === "part",
    // A part has its own proof, and the whole goal gets another.
    skipProof: context.job.kind === "integrate",
  });
}
