// The questions about the checks themselves. Each changes what the repository's code gets or must pass, so each needs consent.

import { clip, oneLine } from "../../platform/text.ts";
import type { Ticket } from "../ticket/state.ts";
import type { CheckResult, Need, Plan } from "../verification.ts";
import { commandLine } from "../verification-text.ts";
import type { Proposal } from "./events.ts";
import { describeNeed, needId } from "./needs.ts";
import { keepCommand } from "./state.ts";
import { describeWishes, type Wish } from "./wishes.ts";

const HOW_TO_FIX = "Type the command that runs the tests, or write .oms.json and type: retry";

const toKeep = (file: string): string =>
  `To keep this for later campaigns, run at the root of your checkout: ${keepCommand(file)}`;

function outcomeOf({ exit, counts }: CheckResult): string {
  return `exit ${exit}, ${counts ? `${counts.passed} tests passed and ${counts.failed} failed` : "no tests counted"}`;
}

export const CHECK_QUESTIONS = {
  trust: {
    consent: true,
    yesOrNo: true,
    word: (wishes: Wish[]) => ({
      text: `${describeWishes(wishes)}\nGrant them? OMS remembers a yes for this clone. If you say no, the work goes on without them.`,
      subjects: wishes.map(({ id }) => id),
    }),
  },
  checks: {
    consent: true,
    yesOrNo: false,
    word: (trouble: { cannotStart: string } | { unchanged: string } | null) => ({
      text: !trouble
        ? `OMS found no check to run in this repository, and never passes work without one.\n${HOW_TO_FIX}`
        : "cannotStart" in trouble
          ? `The checks cannot start.\n${trouble.cannotStart}\n${HOW_TO_FIX}`
          : `The advisor proposes no other checks. It says: ${oneLine(trouble.unchanged, 1000)}\n${HOW_TO_FIX}\n` +
            "If you change nothing, retry goes on with the present checks.",
    }),
  },
  needs: {
    consent: true,
    yesOrNo: true,
    word({ key, baseline }: Ticket, needs: Need[]) {
      const file = baseline?.settingsFile;
      const canSupply = needs.some(({ setting }) => setting);
      const lines = [
        "The checks fail before any change, and OMS's sandbox may be the cause.",
        ...needs.map((need) => `  ${clip(describeNeed(need), 4000).replaceAll("\n", " ")}`),
        canSupply
          ? "Apply that for this campaign, and run the checks again?"
          : "Have you changed .oms.json, so that OMS should try again?",
        "If you say no, the failures are part of the goal.",
        ...(canSupply && file ? [toKeep(file)] : []),
      ];
      return { text: lines.join("\n"), ticket: key, subjects: needs.map(needId) };
    },
  },
  proposal: {
    consent: true,
    yesOrNo: true,
    word(present: Plan, { setup, checks, results, settingsFile }: Proposal, explanation: string) {
      // Commands are shown whole and quoted, so that none can hide a part or pose as OMS's own words.
      const quoted = (check: Plan["checks"][number]): string => JSON.stringify(commandLine(check));
      const dropped = present.checks.map(quoted).filter((command) => !checks.map(quoted).includes(command));
      const lines = [
        results.length > 0
          ? "The advisor proposes these checks, and OMS has run them on the base."
          : "The advisor proposes these checks. OMS has not run them, since their set-up gets the network only after a yes.",
        `  Setup, which has the network: ${setup === null ? "none" : JSON.stringify(setup)}`,
        ...checks.map((check) => {
          const result = results.find(({ name }) => name === check.name);
          return `  Check ${check.name}: ${quoted(check)}${result ? ` (${outcomeOf(result)})` : ""}`;
        }),
        ...(dropped.length > 0 ? [`  No longer run: ${dropped.join(", ")}`] : []),
        `The advisor says: ${oneLine(explanation, 1000)}`,
        "Use them for this campaign?",
        toKeep(settingsFile),
      ];
      return { text: lines.join("\n") };
    },
  },
};
