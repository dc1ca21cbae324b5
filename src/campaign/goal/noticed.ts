// Faults outside the goal that a role came upon. They are told at the ending, and only the operator makes one a goal.
import { oneLine } from "../../platform/text.ts";
import { MAX_NOTICED } from "../limits.ts";
import type { Handlers } from "../steps.ts";

export const noticedHandlers = {
  /** The list only grows, so that a number which the operator has seen keeps its meaning. */
  "job.noticed"({ campaign }, { noticed }) {
    for (const sentence of noticed.map((one) => oneLine(one, 1000))) {
      const isKnown = campaign.noticed.some((known) => known.toLowerCase() === sentence.toLowerCase());
      if (sentence && !isKnown && campaign.noticed.length < MAX_NOTICED) campaign.noticed.push(sentence);
    }
  },
} satisfies Handlers;
