// One HTML page with all of a campaign's evidence.
import { supportLines } from "../campaign/goal/answer.ts";
import { SAME_ENGINE_NOTE } from "../campaign/job/roster.ts";
import { type Campaign, goalTicket } from "../campaign/state.ts";
import { proofLines, proofSummaryOf } from "../campaign/ticket/proof-summary.ts";
import { resultsOf } from "../campaign/ticket/results.ts";
import { failureOf, outcomeOf } from "../campaign/ticket/state.ts";
import { oneLine } from "../platform/text.ts";
import { renderPage, sectionView } from "./page.ts";
import { screenshotViews } from "./screenshots.ts";
import { diffSections, type Sources, storyOf } from "./story.ts";
import type { CampaignView } from "./view.ts";
import { diffstatLines, duration, localTime, quantity } from "./words.ts";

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
      heading: intro?.title,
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
        const attempt = ticket.attempts[index];
        const why = outcome === "fail" && attempt && oneLine(failureOf(attempt), 200);
        // The result's diff stands at the top of the page.
        const views = sections.map((one) => ({ ...sectionView(one), ...(view.change && { open: false }) }));
        return { heading: title, outcome, why, unfolded: outcome !== "fail", ...place, sections: views };
      }),
    });
  }
  const byRole = campaign.tickets.flatMap(({ key, tokens }) =>
    Object.entries(tokens).map(([role, used]) => ({ key, role, ...used })),
  );
  return renderPage("campaign", {
    ...view,
    headline: oneLine(view.change?.title ?? campaign.goal, 120),
    summary: `It ${campaign.end ? "took" : "has taken"} ${duration(endedAt - campaign.startedAt)} and ${quantity(view.tokens.total)} tokens.`,
    change: await changeView(campaign, view, sources),
    support: campaign.answer && supportLines(campaign.answer).join("\n"),
    screenshots: screenshotViews(campaign, sources.evidence),
    goal: campaign.goal,
    isLongGoal: campaign.goal.length > 500,
    started: localTime(view.started_at),
    leads: leadsOf(campaign, view),
    note: view.same_engine && SAME_ENGINE_NOTE,
    tickets,
    usage: [{ key: "", role: "conductor", ...campaign.conductorTokens }, ...byRole],
  });
}

async function changeView(
  campaign: Campaign,
  { change, commit }: CampaignView,
  { git }: Sources,
): Promise<object | null> {
  const goal = goalTicket(campaign);
  if (!change || !commit || !goal) return null;
  const [result, ...later] = resultsOf(goal);
  // A follow-up moves the lines that the proof names.
  const diff = await diffSections(
    git,
    change.base,
    commit,
    later.length === 0 ? result?.verification?.proof : undefined,
  );
  return {
    ...change,
    stat: change.diffstat && diffstatLines(change.diffstat).join("\n"),
    sections: diff.map(sectionView),
  };
}

/** The goal's proof, or else that of each ticket which has passed. */
function leadsOf(campaign: Campaign, { proof }: CampaignView): object[] {
  const leads = proof
    ? [{ key: null, proof }]
    : campaign.tickets.map((one) => ({ key: one.key, proof: proofSummaryOf(campaign, one) }));
  return leads.flatMap(({ key, proof: lead }) => {
    const [level, ...places] = proofLines(lead, Number.POSITIVE_INFINITY);
    return level ? [{ key, level, places }] : [];
  });
}
