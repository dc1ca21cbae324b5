// The advisor looks for checks that run. OMS runs its answer once more before the operator sees it.
import { z } from "zod";
import type { Baseline, Plan } from "../campaign/verification.ts";
import { renderSkill } from "../config/skills.ts";
import { tool } from "../engines/tools.ts";
import { fenced } from "../platform/text.ts";
import { jobWorktree } from "../runtime/paths.ts";
import { describePlan } from "../verify/plan.ts";
import { diagnosedBaseline } from "../verify/verifier.ts";
import { baseOf } from "./baseline.ts";
import { commandTool } from "./command-tool.ts";
import type { JobContext, Runner } from "./context.ts";
import { conversationFor, engineOf } from "./conversation.ts";
import { type Draft, describeTrial, draftSchema, MAX_TRIES, spendTry, type Trial, tryDraft } from "./plan-trial.ts";
import { offerSettings } from "./settings-offer.ts";

const answerSchema = z.object({
  plan: draftSchema.nullable(),
  explanation: z.string().min(1).max(4000),
  unrelated_failures: z.array(z.string()).max(10_000),
});

export const propose: Runner = async (context) => {
  const { services, campaign, job } = context;
  const base = await context.busy("Preparing the base", () => baseOf(context));
  const worktree = jobWorktree(services.repository, campaign, job);
  await worktree.fill(base);
  const conversation = await conversationFor(context, worktree, "propose");
  const folder = conversation.controlFolder;
  const run = (plan: Plan): Promise<Baseline> => diagnosedBaseline(context.verifierOf(plan), base);
  // A model may make several calls at once. They take turns, and a command gets the set-up that was tried last.
  let latest: Promise<Plan> = Promise.resolve(campaign.plan);
  const attempt = (draft: Draft): Promise<Trial> => {
    const before = latest;
    const trial = before.then(() => context.busy("Trying a plan", () => tryDraft(folder, campaign.plan, draft, run)));
    latest = trial.then(({ plan }) => plan).catch(() => before);
    return trial;
  };
  const tools = [
    tool(
      "try_plan",
      "Run a set-up and checks on the base, as OMS would, and see what happens.",
      draftSchema,
      async (draft) => {
        const left = spendTry(folder);
        if (left === null) return "Tries left: 0. Answer from what you have seen.";
        return `Tries left: ${left}.\n${describeTrial(await attempt(draft))}`;
      },
    ),
    commandTool((command, limits) =>
      context.busy("Running a command", async () => context.verifierOf(await latest).run(base, command, base, limits)),
    ),
  ];
  const answer = await engineOf(context).consult(conversation, assignmentOf(context), answerSchema, tools);
  await worktree.recycle();

  const { explanation } = answer;
  if (!answer.plan) return { type: "checks.proposed", proposal: null, explanation };
  const { plan, baseline, fault } = await attempt(answer.plan);
  if (fault || !baseline)
    return { type: "checks.proposed", proposal: null, explanation: `Its plan did not run. ${fault}` };
  const proposal = {
    setup: plan.setup,
    checks: plan.checks,
    results: baseline.checks,
    unrelated: baseline.failures.filter((failure) => answer.unrelated_failures.includes(failure)),
    settingsFile: offerSettings(services.repository.root, campaign, plan, []),
  };
  return { type: "checks.proposed", proposal, explanation };
};

/** The advisor writes a set-up that may get the network, so it is never shown an issue, which a stranger may have written. */
function assignmentOf({ campaign, ticket, job }: JobContext): string {
  const { plan, corrections, queue, goal } = campaign;
  const { baseline = null } = ticket;
  return renderSkill("propose-assignment", {
    key: ticket.key,
    attempt: ticket.attempts.length + 1,
    tries: MAX_TRIES,
    goal: !queue && fenced(goal),
    dispute: corrections.dispute && fenced(corrections.dispute),
    plan: fenced(describePlan(plan).join("\n")),
    outcome: baseline && fenced(describeTrial({ plan, baseline, fault: baseline.cannotStart })),
    rejected: job.interruption?.cause === "silent" && fenced(job.interruption.message),
  });
}
