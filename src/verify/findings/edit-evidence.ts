// What reading and running the tests showed about an edit to a sealed file.
import type { Place } from "../../campaign/verification.ts";

/**
 * How a new test stands to the old one, the closest first:
 * - same: it takes the same steps and makes the same assertions, or stricter ones;
 * - obsolete: it is gone, and so is all that it tested;
 * - extended: as same, with more set-up or with an exact value in place of a bound;
 * - rearranged: it has the same assertions and inputs, and other steps;
 * - revalued: it takes the same steps, and expects other values;
 * - different: anything else.
 */
export const LIKENESSES = ["same", "obsolete", "extended", "rearranged", "revalued", "different"] as const;
export type Likeness = (typeof LIKENESSES)[number];

/** Something of an old test that the new ones lack, or for an "overwrite" or a "mock" something that they must not have. */
export interface Difference {
  kind: "value" | "assertion" | "test" | "input" | "overwrite" | "mock" | "data";
  /** The old test's title. */
  test: string | null;
  place: Place | null;
  before: string;
  after: string;
}

/** What the runs showed. A run that was not needed is left out. */
export interface EditRuns {
  /** Titles of tests that ran before the edit, and do not now. */
  notRun: readonly string[];
  /**
   * "not_checked" when no check runs these tests. "covered_up" when the edit hides a failure: a removed test
   * already failed on the base, or a test in another file fails. "still_needed" when a test that seemed obsolete passes.
   */
  oldOnNewSource?: "passes" | "fails" | "not_checked" | "covered_up" | "still_needed";
  /** Missing if the run did not reach the edited tests. */
  newOnOldSource?: "passes" | "fails" | undefined;
  mutants?: Strength;
}

export interface Strength {
  /** How many mutants both the old and the new tests kill. */
  kept: number;
  /** Those that only the old tests kill. `how` ends the sentence "The tests still pass when …". */
  lost: readonly { path: string; line: number; how: string }[];
  /** Whether the old tests killed some, and the new tests were tried on all of those. */
  isConclusive: boolean;
}

/** A sealed file that the change edits, removes or adds. */
export interface SealedEdit {
  place: Place;
  /** Its blob on the base and in the candidate. */
  before: string | null;
  after: string | null;
  /** The blobs of the other files to which its tests went. */
  heirs: readonly string[];
  likeness: Likeness;
  /** Its old tests name something that the source renamed, moved or removed, and no new test can disturb them. */
  followsSource: boolean;
  differences: readonly Difference[];
  /** Null when the change failed before they were made. */
  runs: EditRuns | null;
}

/** Why an edit could not pass unasked. */
export type Doubt =
  | { reason: "differs"; differences: readonly Difference[]; lost: Strength["lost"] }
  | { reason: "weaker"; lost: Strength["lost"] }
  | { reason: "not_run"; titles: readonly string[] }
  | { reason: "same_source"; differences: readonly Difference[] }
  | { reason: "hides_failure" | "new_behaviour" | "unknown" };
