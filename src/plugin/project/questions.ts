// What the user is asked to allow. Each question has one code, and that code settles all that it lists.
import { describeNeed, needId } from "../../campaign/checks/needs.ts";
import type { Need } from "../../campaign/verification.ts";
import { sha256 } from "../../platform/digest.ts";
import { oneLine } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import type { Host } from "../hosts/host.ts";
import type { Consent, Question } from "../session/state.ts";

const MAX_LISTED = 15;

/** Null when there is nothing to ask. The same request always has the same code. */
export function questionFor(asked: Partial<Omit<Question, "code">>): Question | null {
  const { unsealed = [], approved = [], knownFlakes = [], supplied = [], waived = [], settings, wishes } = asked;
  const parts = [
    unsealed,
    approved,
    knownFlakes,
    supplied.map(needId),
    waived,
    settings ?? [],
    ...(wishes ?? []).map(({ id }) => id),
  ];
  if (parts.flat().length === 0) return null;
  const code = sha256(JSON.stringify(parts)).slice(0, 6);
  return {
    unsealed,
    approved,
    knownFlakes,
    supplied,
    waived,
    ...(settings && { settings }),
    ...(wishes && { wishes }),
    code,
  };
}

/** The needs that a setting would meet, and that the user has not met yet. */
export function openNeeds(needs: readonly Need[], { supplied = [] }: Consent): Need[] {
  return needs.filter((need) => need.setting && !supplied.some((given) => needId(given) === needId(need)));
}

export function listed(items: readonly string[]): string {
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more`] : [];
  return [...items.slice(0, MAX_LISTED), ...more].map((item) => `- ${oneLine(item, 500)}`).join("\n");
}

export function describeLacks(host: Host, needs: readonly Need[]): string {
  return needs.length > 0 ? guidance(host, "lacking", { lacks: listed(needs.map(describeNeed)) }) : "";
}
