import type { Test } from "../../ecosystems/census.ts";

/** One reason to refuse a run. */
export interface Failure {
  check: string;
  /** A failure id. */
  id: string;
  kind: "exit" | "test" | "absent" | "census" | "edit";
  /** With `absent`: the test that did not run. */
  test?: Test;
  /** Shown before the logs. */
  excerpt?: string;
  /** Completes "In the sealed run, …". */
  text: string;
  /** It passed on the base, so a second run can tell a flake from a fault. */
  regression: boolean;
}
