// The job that runs the checks on the base.
import { needId } from "../campaign/checks/needs.ts";
import { diagnosedBaseline } from "../verify/verifier.ts";
import type { JobContext, Runner } from "./context.ts";
import { offerSettings } from "./settings-offer.ts";

export async function baseOf(context: JobContext): Promise<string> {
  return context.ticket.base ?? (await import("./github.ts")).fetchDefaultBranch(context);
}

export const baseline: Runner = async (context) => {
  const { services, campaign } = context;
  const taken = await diagnosedBaseline(context.verifier, await baseOf(context));
  const offered = taken.needs?.filter((need) => need.setting && !campaign.corrections.declined.includes(needId(need)));
  if (offered?.length) taken.settingsFile = offerSettings(services.repository.root, campaign, campaign.plan, offered);
  return { type: "baseline.recorded", baseline: taken };
};
