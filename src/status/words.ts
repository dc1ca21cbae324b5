// Small pieces of wording that the status, the board and the report share.
import type { CriterionRuling } from "../campaign/grade.ts";
import type { JobKind } from "../campaign/job/events.ts";
import type { Diffstat } from "../campaign/ticket/events.ts";
import { oneLine, plural } from "../platform/text.ts";
import { JOB_WORDS } from "./happenings.ts";
import type { CampaignView, TicketView } from "./view.ts";

export const ANSWER_NOTE = 'This answer was not verified, and nothing was changed. To act on it, say "Then fix it".';

export const REVISE_HINT = "Tell the conductor what to change, or press F7 to mark lines of the diff.";

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h${String(minutes % 60).padStart(2, "0")}m`;
}

export function localTime(iso: string): string {
  const date = new Date(iso);
  return `${date.toDateString().slice(4, 10)} ${date.toTimeString().slice(0, 8)}`;
}

export function quantity(count: number): string {
  if (count < 10_000) return String(count);
  return count < 1e6 ? `${Math.round(count / 1000)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / 2 ** 20)} MB`;
}

export function elapsed({ started_at, ended_at }: TicketView, campaign: CampaignView, now: number): string {
  const end = ended_at ?? campaign.ended_at;
  return started_at ? duration((end ? Date.parse(end) : now) - Date.parse(started_at)) : "";
}

export function leftOut({ left_out: { files, count } }: CampaignView): string | null {
  return count === 0 ? null : `${files.join(", ")}${count > files.length ? ` and ${count - files.length} more` : ""}`;
}

export function stageWords({ stage }: TicketView): readonly [short: string, long: string] {
  if (stage === "review") return ["review", "waiting for GitHub's checks and reviews"];
  return stage in JOB_WORDS ? JOB_WORDS[stage as JobKind] : [stage, stage];
}

export function diffstatTotal({ count, added, removed }: Diffstat): string {
  return `${plural(count, "file")} changed, +${added} -${removed}`;
}

export function diffstatLines(diffstat: Diffstat): string[] {
  const files = diffstat.files.map((file) => ({ ...file, path: oneLine(file.path, 200) }));
  const width = Math.min(50, Math.max(...files.map(({ path }) => path.length)));
  const more = diffstat.count - files.length;
  return [
    diffstatTotal(diffstat),
    ...files.map(
      ({ path, added, removed }) => `${path.padEnd(width)}  ${added === null ? "binary" : `+${added} -${removed}`}`,
    ),
    ...(more > 0 ? [`… and ${more} more`] : []),
  ];
}

const RULINGS = { met: "Met", not_met: "Not met", unclear: "Unclear", overruled: "Overruled by a review note" };

export function ruled(ruling: CriterionRuling | null, criterion: string): string {
  return ruling ? `${RULINGS[ruling]}: ${criterion}` : criterion;
}

export function criteriaLines({ criteria }: TicketView): string[] {
  return criteria.map((criterion, index) => `${index + 1}. ${oneLine(criterion, 500)}`);
}

export function queuedLine({ goal, held }: { goal: string; held: string | null }): string {
  return `${oneLine(goal, 60)}${held ? ` (waits for you to start it: ${oneLine(held, 300)})` : ""}`;
}
