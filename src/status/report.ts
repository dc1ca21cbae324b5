// One HTML page with all of a campaign's evidence.
import { SAME_ENGINE_NOTE } from "../campaign/job/roster.ts";
import type { Campaign } from "../campaign/state.ts";
import { leadLines, leadOf } from "../campaign/ticket/review.ts";
import { outcomeOf } from "../campaign/ticket/state.ts";
import { oneLine, printable } from "../platform/text.ts";
import { renderPage, sectionView } from "./page.ts";
import { type Sources, storyOf } from "./story.ts";
import type { CampaignView } from "./view.ts";
import { duration, localTime, reviewCommand } from "./words.ts";

export async function reportHtml(
  campaign: Campaign,
  view: CampaignView,
  sources: Sources,
  now: number,
): Promise<string> {
  const endedAt = campaign.end?.at ?? now;
  const percent = (ms: number): string => ((100 * ms) / Math.max(1, endedAt - campaign.startedAt)).toFixed(2);
  const tickets = [];
  for (const ticket of campaign.tickets) {
    const [intro, ...attempts] = await storyOf(ticket, sources);
    tickets.push({
      key: ticket.key,
      heading: printable(intro?.title ?? ""),
      sections: intro?.sections.map(sectionView),
      attempts: attempts.map(({ title, outcome, startedAt, sections }, index) => {
        const from = startedAt ?? endedAt;
        const ms = (attempts[index + 1]?.startedAt ?? outcomeOf(ticket)?.at ?? endedAt) - from;
        const place = {
          number: index + 1,
          left: percent(from - campaign.startedAt),
          width: percent(ms),
          took: duration(ms),
        };
        return { heading: title, outcome, ...place, sections: sections.map(sectionView) };
      }),
    });
  }
  const byRole = campaign.tickets.flatMap(({ key, tokens }) =>
    Object.entries(tokens).map(([role, used]) => ({ key, role, ...used })),
  );
  return renderPage("campaign", {
    ...view,
    headline: oneLine(campaign.goal, 100),
    goal: campaign.goal.length > 100 && printable(campaign.goal),
    started: localTime(view.started_at),
    took: duration(endedAt - campaign.startedAt),
    leads: leadsOf(campaign, view),
    caveats: view.caveats.map(printable),
    review: reviewCommand(view),
    note: view.same_engine && SAME_ENGINE_NOTE,
    tickets,
    usage: [{ key: "", role: "conductor", ...campaign.conductorTokens }, ...byRole],
  });
}

/** The goal's proof, or else that of each ticket which has passed. */
function leadsOf(campaign: Campaign, { proof }: CampaignView): object[] {
  const leads = proof
    ? [{ key: null, proof }]
    : campaign.tickets.map((one) => ({ key: one.key, proof: leadOf(campaign, one) }));
  return leads.flatMap(({ key, proof: lead }) => {
    const [level, ...places] = leadLines(lead, Number.POSITIVE_INFINITY);
    return level ? [{ key, level, places }] : [];
  });
}
