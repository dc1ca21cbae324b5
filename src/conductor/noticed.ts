// How the conductor names a fault that was noticed, and the goal that one becomes.
import type { Campaign } from "../campaign/state.ts";
import { renderSkill } from "../config/skills.ts";
import { OmsError } from "../platform/errors.ts";
import type { Services } from "../runtime/services.ts";
import { StatusReader } from "../status/read.ts";

/**
 * An id names the campaign that noticed the fault, because queueing one starts a new campaign with a list of its own.
 * A revision inherits the list, ids included.
 */
export function listNoticed({ id, noticed, revision }: Campaign): { id: string; text: string }[] {
  return noticed.map((text, index) => ({ id: revision?.noticedIds?.[index] ?? `${id}-${index + 1}`, text }));
}

export function goalForNoticed({ repository }: Pick<Services, "repository">, id: string): string {
  const [, campaignId, number] = /^(.+)-(\d+)$/.exec(id) ?? [];
  const campaign = campaignId ? new StatusReader(repository).stateOf(campaignId).campaign : null;
  const fault = campaign?.noticed[Number(number) - 1];
  if (fault) return renderSkill("noticed-goal", { fault });
  throw new OmsError(`Nothing was noticed under the id ${id}.`, "An id is its campaign's id, a dash and its number.");
}
