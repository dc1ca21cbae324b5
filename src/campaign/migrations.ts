// Brings an event that an earlier release stored into today's terms, as it is replayed. The journal itself never changes.
import type { CampaignEvent, Dated } from "./events.ts";
import type { State } from "./state.ts";
import type { Plan } from "./verification.ts";

/** Before there was a gate, a missing red-to-green test failed nothing. That is now `proof: "report"`. */
function withoutGate(plan: Plan): Plan {
  return plan.proof === "off" ? plan : { ...plan, proof: "report" };
}

export function migrate({ campaign }: State, event: Dated<CampaignEvent>): Dated<CampaignEvent> {
  if (event.type !== "campaign.accepted" && event.type !== "plan.sealed") return event;
  const rules = event.type === "campaign.accepted" ? event.rules : campaign?.rules;
  return rules?.proofGate ? event : { ...event, plan: withoutGate(event.plan) };
}
