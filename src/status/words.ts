// Small pieces of wording that the status, the board and the report share.
import type { CampaignView, TicketView } from "./view.ts";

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

export function reviewCommand({ base, branch, partial_branch }: CampaignView): string | null {
  const result = branch ?? partial_branch;
  return result && `git diff ${base.slice(0, 12)} ${result}`;
}
