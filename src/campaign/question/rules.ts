// What each answer does.
import { must } from "../../platform/errors.ts";
import { settleChecks, settleNeeds, settleProposal, settleTrust } from "../checks/rules.ts";
import { endCampaign, extendDeadline } from "../goal/rules.ts";
import { goOnAlone, tryCodexAgain } from "../job/claude-alone.ts";
import { replaceModel, restart } from "../job/rules.ts";
import { closeQuestions, goalTicket, ticketOf, totalTokens } from "../state.ts";
import type { Handlers } from "../steps.ts";
import { learn, settleVerdict } from "../ticket/attempts.ts";
import { settleDoubt } from "../ticket/gate.ts";
import { planAgain } from "../ticket/replanning.ts";

export const questionHandlers = {
  "question.asked"({ campaign }, { question, seq }) {
    campaign.questions.push({ ...question, askedSeq: seq });
  },
  "question.answered"({ state, campaign }, { id, words, agreed, at }) {
    const question = campaign.questions.find((open) => open.id === id);
    if (!question) return;
    closeQuestions(campaign, (open) => open.id === id);
    switch (question.kind) {
      case "trust":
        return settleTrust(campaign, agreed);
      case "checks":
        return settleChecks(campaign, agreed ? words : null);
      case "needs":
        return settleNeeds(campaign, ticketOf(campaign, question.ticket), agreed);
      case "proposal":
        return settleProposal(campaign, agreed);
      case "waive":
        (agreed ? state.waived : campaign.notWaived).push(...question.subjects);
        return;
      case "approve":
      case "uncovered":
      case "flake":
        if (agreed) (question.kind === "flake" ? state.knownFlakes : campaign.approved).push(...question.subjects);
        if (agreed && question.kind === "flake")
          learn(
            ticketOf(campaign, question.ticket),
            question.subjects.slice(0, 3).map((id) => `This test is flaky: ${id}`),
          );
        return settleVerdict(ticketOf(campaign, question.ticket), agreed);
      case "unproven":
        return settleDoubt(campaign, must(question.subjects[0], "doubt"), agreed);
      case "push":
        campaign.push = agreed ? "allowed" : "never";
        return;
      case "plan": {
        const goal = goalTicket(campaign);
        if (agreed) campaign.awaitsPlanApproval = false;
        else if (goal?.phase.name === "queued") planAgain(campaign, goal, words, at);
        return;
      }
      case "clarify":
        return planAgain(campaign, ticketOf(campaign, question.ticket), words, at);
      case "deadline":
        if (agreed) extendDeadline(campaign, at);
        else campaign.deadlineMissed = false;
        return;
      case "budget":
        if (agreed) campaign.tokenLimit = totalTokens(campaign) + (campaign.rules.tokenBudget ?? 0);
        else endCampaign(campaign, "stopped", "The token budget was used up.", at);
        return;
      case "alone":
        if (agreed) return goOnAlone(campaign);
        if (question.subjects.includes("allowance")) campaign.waitsForCodex = true;
        return tryCodexAgain(campaign);
      case "job":
      case "dialog":
        for (const job of campaign.jobs.filter((open) => open.id === question.subjects[0])) {
          if (job.interruption?.cause === "blocked")
            ticketOf(campaign, job.ticket).notes.push(`Asked: ${job.interruption.message}\nAnswered: ${words}`);
          if (job.interruption?.models) replaceModel(campaign, job.interruption.models, words);
          restart(campaign, job);
        }
        return;
      case "github":
        campaign.pollTrouble = null;
        return;
      default:
        // With its question closed, the step that failed is simply decided again.
        question.kind satisfies "fault";
    }
  },
} satisfies Handlers;
