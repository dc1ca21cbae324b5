import type { Need, Plan } from "../verification.ts";
import type { Proposal } from "./events.ts";
import type { Wish } from "./wishes.ts";

/** How the campaign's checks have been corrected so far, and what is under way. */
export interface Corrections {
  /** The set-up and checks as they were last read from the checkout. */
  read: Pick<Plan, "setup" | "checks">;
  supplied: Need[];
  /** The ids of needs that the operator would not supply, and of the repository's wishes that they would not grant. */
  declined: string[];
  /** What the repository asks for. No ticket moves until the operator has answered. */
  ungranted: Wish[];
  /** What the operator wants changed about the checks. No ticket moves until that is settled. */
  dispute: string | null;
  /** The advisor's last answer. It is consulted once about checks that cannot run, and once for each dispute. */
  advice: { proposal: Proposal | null; explanation: string } | null;
  /** From the approved proposal. */
  unrelated: string[];
  /** Holds what the operator has agreed to, as a `.oms.json`. */
  settingsFile: string | null;
}

export function noCorrections({ setup, checks }: Plan): Corrections {
  return {
    read: { setup, checks },
    supplied: [],
    declined: [],
    ungranted: [],
    dispute: null,
    advice: null,
    unrelated: [],
    settingsFile: null,
  };
}

export const keepCommand = (settingsFile: string): string => `cp ${settingsFile} .oms.json`;

/** The set-up and checks under the keys of `.oms.json`. */
export function stepSettings({ setup, checks }: Pick<Plan, "setup" | "checks">): Record<string, unknown> {
  return {
    setup,
    checks: checks.map(({ timeoutSeconds, ...check }) => ({ ...check, timeout_seconds: timeoutSeconds })),
  };
}
