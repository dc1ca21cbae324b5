import type { Need } from "../../campaign/verification.ts";

/** Something that the sandbox lacks, and that the failing checks may want. */
export interface Suspect extends Omit<Need, "confirmed"> {
  /** Where it is named: in a complaint in the log, in a failing test itself, or only in code that such a test runs. */
  named: "log" | "test" | "nearby";
  /** Whether the repository's code may be given it unasked, to see if that helps. */
  isSafe: boolean;
}

/** The strongest of the places in which `isIn` finds a thing. */
export function whereNamed(
  places: Record<Suspect["named"], string>,
  isIn: (text: string) => boolean,
): Suspect["named"] | undefined {
  return (["log", "test", "nearby"] as const).find((place) => isIn(places[place]));
}

export type Texts = Parameters<typeof whereNamed>[0];
