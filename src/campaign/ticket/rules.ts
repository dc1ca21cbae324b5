// What a ticket does next in each phase. The files beside this one say how events move it between phases.
import { advisorEngine, graderEngine, REFLECTION_ENGINE } from "../job/roster.ts";
import { ask } from "../question/kinds.ts";
import { jobsOf } from "../state.ts";
import { type Moment, run, type Step } from "../steps.ts";
import { attemptHandlers, blockIfSpent, startAttempt } from "./attempts.ts";
import { awaitReview, deliver, deliveryHandlers } from "./delivery.ts";
import { endingHandlers } from "./ending.ts";
import { leaveQueue, planningHandlers } from "./planning.ts";
import { lastAttempt, type Ticket } from "./state.ts";
import { steeringHandlers } from "./steering.ts";

export const ticketHandlers = {
  ...planningHandlers,
  ...attemptHandlers,
  ...deliveryHandlers,
  ...endingHandlers,
  ...steeringHandlers,
};

export function decideTicket(moment: Moment, ticket: Ticket): Step {
  const { campaign } = moment;
  const { phase } = ticket;
  switch (phase.name) {
    // `decideChecks` takes a ticket out of this phase.
    case "baselining":
      return null;
    case "answering":
      return run(moment, ticket, "answer", advisorEngine(campaign));
    case "planning":
      if (phase.questions) return ask(moment, "clarify", ticket, phase.questions);
      return run(moment, ticket, "advice", advisorEngine(campaign));
    case "queued":
      return leaveQueue(moment, ticket);
    case "advising":
      return blockIfSpent(campaign, ticket, phase.next) ?? run(moment, ticket, "advice", advisorEngine(campaign));
    case "ready":
      // Verified work always gets a try at landing. Only another landing or push can overtake it again.
      return (
        (phase.overtaken ? null : blockIfSpent(campaign, ticket, phase.next)) ??
        startAttempt(moment, ticket, phase.next)
      );
    case "working":
      return run(moment, ticket, "work", phase.engine);
    case "ruling":
      return run(moment, ticket, "ruling", advisorEngine(campaign));
    case "verifying":
      return run(moment, ticket, "verify");
    case "asking":
      if (phase.verification.verdict === "flaky") return ask(moment, "flake", ticket, phase.verification);
      return ask(
        moment,
        phase.verification.verdict === "uncovered" ? "uncovered" : "approve",
        ticket,
        phase.verification,
      );
    case "unproven":
      return ask(moment, "unproven", ticket, phase.doubt);
    case "grading":
      return run(moment, ticket, "grade", graderEngine(campaign, lastAttempt(ticket)));
    case "reflecting":
      return stopWorker(moment, ticket) ?? run(moment, ticket, "reflect", REFLECTION_ENGINE);
    case "delivering":
      return stopWorker(moment, ticket) ?? deliver(moment, ticket, phase.commit);
    case "delivered":
      return stopWorker(moment, ticket) ?? awaitReview(moment, ticket);
    case "done":
    case "blocked":
    case "dropped":
      return null;
  }
}

function stopWorker({ campaign }: Moment, ticket: Ticket): Step {
  const job = jobsOf(campaign, ticket).find(({ kind }) => kind === "work");
  return job ? { do: "stop", job } : null;
}
