// The gate: a ticket that changes behaviour needs a test that went from red to green.
// Without one the attempt fails. If a worker may be unable to write such a test, the operator is asked instead.
import { type Campaign, isSplit, partsOf } from "../state.ts";
import type { Proof, Verification } from "../verification.ts";
import { type Doubt, lastAttempt, passed, type Ticket } from "./state.ts";

const NO_RED_GREEN =
  "This ticket changes behaviour, but no test went from red to green. Add a test that fails without the change and " +
  "passes with it: call the changed code, and assert on what it does. A test that only loads new code does not count.";
const NO_SOURCE = "No source changed in a way that a test could notice.";
const EXCUSED = "No test went from red to green, although this changes behaviour. The operator accepted that.";

export function hasGate({ plan }: Campaign): boolean {
  return (plan.proof ?? "gate") === "gate";
}

/** The advisor's ruling, for the operator. Null where no gate acts on it. */
export function describeProofRule(campaign: Campaign, { brief }: Ticket): string | null {
  if (!brief?.proof || !hasGate(campaign)) return null;
  return `${brief.proof.required ? "Needs" : "Exempt from"} a test that goes from red to green: ${brief.proof.reason}`;
}

/** The verification as the gate leaves it. With a `doubt`, it waits for the operator. */
export function applyGate(
  campaign: Campaign,
  ticket: Ticket,
  verification: Verification,
): { verification: Verification; doubt?: Doubt } {
  const { proof, verdict, uncovered, caveats = [] } = verification;
  if (verdict !== "pass" || !proof || proof.redGreen.length > 0 || !needsProof(campaign, ticket))
    return { verification };
  const doubts = doubtsAbout(campaign, ticket, verification, proof);
  // A pass names uncovered code only once the operator has accepted it untested.
  if (uncovered || [ticketId(ticket), ...doubts.map(({ id }) => id)].some((id) => campaign.approved.includes(id)))
    return { verification: { ...verification, caveats: [...caveats, EXCUSED] } };
  // Do not ask again after a no, unless the proof was inconclusive: the worker may have added the test since.
  const doubt = doubts.find(({ id }) => id === UNDECIDED || !campaign.notWaived.includes(id));
  return doubt ? { verification, doubt } : { verification: failed(verification) };
}

function failed(verification: Verification): Verification {
  const hasNoSource = verification.proof?.level === "not_needed";
  return { ...verification, verdict: "fail", problems: [NO_RED_GREEN, ...(hasNoSource ? [NO_SOURCE] : [])] };
}

/** Whether the ticket's latest attempt must have a test that went from red to green. */
export function needsProof(campaign: Campaign, ticket: Ticket): boolean {
  // Work on an open pull request is measured from its head, where the change is already in.
  if (!hasGate(campaign) || ticket.pull) return false;
  // A revision owes no new proof, but must not lose the one that there was.
  if (campaign.revision?.result) return campaign.revision.result.hadProof && ticket.brief?.proof?.required === true;
  if (!isRework(campaign, ticket)) return ticket.brief?.proof?.required === true;
  // A merge or a follow-up owes no new proof, but must not lose the one that there was.
  return (isSplit(campaign, ticket) ? partsOf(campaign) : [ticket]).some(
    ({ brief, attempts }) =>
      brief?.proof?.required && attempts.some((one) => passed(one) && one.verification?.proof?.redGreen.length),
  );
}

function isRework(campaign: Campaign, ticket: Ticket): boolean {
  return isSplit(campaign, ticket) || ticket.attempts.at(-1)?.followUp === true;
}

const UNDECIDED = "proof:undecided";
const ticketId = ({ key }: Ticket): string => `proof:ticket:${key}`;

/** The reasons to think that no worker could do better. A reason that is about the repository is asked about once, for all tickets. */
function doubtsAbout(campaign: Campaign, ticket: Ticket, { checks }: Verification, proof: Proof): Doubt[] {
  const forAll = (id: string, why: string): Doubt => ({ id, why, isForAll: true });
  const forOne = (why: string): Doubt => ({ id: ticketId(ticket), why, isForAll: false });
  // A new version of a dependency may fix a test, or be all that the ticket needs.
  const mayNeedNoSource =
    ticket.attempts.at(-2)?.verification?.proof?.level === "not_needed" ||
    ticket.baseline?.failures.some((id) => !ticket.unrelated?.includes(id));
  return [
    proof.undecided && forAll(UNDECIDED, proof.undecided),
    checks.every(({ counts }) => counts === null) &&
      forAll("proof:no-census", "No check lists the tests that it ran, so OMS can see little of what they do."),
    isRework(campaign, ticket) && forOne("Earlier work had such a test, but a merge or a follow-up lost it."),
    proof.level === "not_needed" && mayNeedNoSource && forOne(NO_SOURCE),
    ticket.revives &&
      forOne("The ticket was blocked once already. The advisor may be wrong that it needs such a test."),
  ].flatMap((doubt) => doubt || []);
}

/** Sets the latest attempt's verification and phase, for a verdict of pass or fail. */
export function passThroughGate(campaign: Campaign, ticket: Ticket, given: Verification): void {
  const { verification, doubt } = applyGate(campaign, ticket, given);
  lastAttempt(ticket).verification = verification;
  // A candidate is graded even when it has failed, so that the retry learns from both.
  ticket.phase = doubt ? { name: "unproven", verification, doubt } : { name: "grading" };
}

/** An answer settles every ticket that waits on the same doubt. The checks need not run again. */
export function settleDoubt(campaign: Campaign, id: string, agreed: boolean): void {
  (agreed ? campaign.approved : campaign.notWaived).push(id);
  for (const ticket of campaign.tickets) {
    const { phase } = ticket;
    if (phase.name !== "unproven" || phase.doubt.id !== id) continue;
    const { verification } = phase;
    lastAttempt(ticket).verification = agreed
      ? applyGate(campaign, ticket, verification).verification
      : failed(verification);
    ticket.phase = { name: "grading" };
  }
}
