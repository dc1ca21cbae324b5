// The pull requests that OMS has opened. They outlive their campaigns, since reviews come hours later.
import type { Dated } from "../events.ts";
import { MAX_WATCHED_PULLS } from "../limits.ts";
import type { SessionEvent } from "../session/events.ts";
import { branchOf, type Campaign, liveCampaign, type State } from "../state.ts";
import type { Ticket } from "../ticket/state.ts";
import type { PullSight, WatchedPull } from "./fields.ts";

const MAX_SETTLED = 1000;

const UNSEEN: PullSight = { state: "open", ci: null, approvers: [], waiting: [], trouble: null };

export function findPull({ pulls }: State, url: string): WatchedPull | undefined {
  return pulls.find((pull) => pull.url === url);
}

/** Notes a push. When there are too many, the one that has gone longest without a push is forgotten. */
export function watchPull(state: State, campaign: Campaign, ticket: Ticket): void {
  if (!ticket.pull) return;
  const { number, url } = ticket.pull;
  const settled = findPull(state, url)?.settled ?? [];
  const pull = { number, url, remote: campaign.remote, branch: branchOf(campaign, ticket), campaign: campaign.id };
  forgetPull(state, url);
  state.pulls.push({ ...pull, settled, sight: UNSEEN, newsSeq: null });
  if (state.pulls.length > MAX_WATCHED_PULLS) state.pulls.shift();
}

export function forgetPull(state: State, url: string): void {
  state.pulls = state.pulls.filter((pull) => pull.url !== url);
}

export function markSettled(state: State, url: string, subjects: readonly string[]): void {
  const pull = findPull(state, url);
  if (pull) pull.settled = [...pull.settled, ...subjects].slice(-MAX_SETTLED);
}

/** Those that no running campaign looks after. One that has been merged or closed stays until the next campaign. */
export function unownedPulls(state: State): WatchedPull[] {
  const owned = new Set(liveCampaign(state)?.tickets.map(({ pull }) => pull?.url));
  return state.pulls.filter(({ url }) => !owned.has(url));
}

export function seePull(state: State, { url, sight, seq }: Dated<Extract<SessionEvent, { type: "pull.seen" }>>): void {
  const pull = unownedPulls(state).find((one) => one.url === url);
  if (!pull) return;
  const known = new Set(pull.sight.waiting.map(({ subject }) => subject));
  if (sight.waiting.some(({ subject }) => !known.has(subject))) pull.newsSeq = seq;
  if (sight.waiting.length === 0) pull.newsSeq = null;
  pull.sight = sight;
}

/** A new campaign clears the news of merges and closes, and of the pull request that it goes on with. */
export function clearPullNews(state: State, resumedUrl: string | undefined): void {
  state.pulls = state.pulls.filter(({ sight }) => sight.state === "open");
  for (const pull of state.pulls) if (pull.url === resumedUrl) Object.assign(pull, { sight: UNSEEN, newsSeq: null });
}

/** One line for a person, with the offer to go on when there is something to do. */
export function describePull({ number, sight }: Pick<WatchedPull, "number" | "sight">): string {
  const { state, ci, approvers, waiting, trouble } = sight;
  if (state !== "open") return `#${number} was ${state === "merged" ? "merged" : "closed without being merged"}.`;
  const titles = waiting.slice(0, 3).map(({ title }) => title);
  const more = waiting.length > titles.length ? `, and ${waiting.length - titles.length} more` : "";
  return [
    waiting.length > 0 ? `#${number} needs work: ${titles.join("; ")}${more}.` : `#${number} is open.`,
    waiting.length > 0 && `Say "Go on with pull request ${number}".`,
    trouble ? `OMS cannot read it: ${trouble}` : ci && `CI: ${ci}.`,
    approvers.length > 0 && `Approved by ${approvers.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
