import type { Need, Place, Proof } from "../../campaign/verification.ts";
import type { TestName } from "../../ecosystems/census.ts";
import { sha256 } from "../../platform/digest.ts";
import type { Outcome } from "../../sandbox/sandbox.ts";
import type { SecretFinding } from "../../secrets/scan.ts";
import type { Step } from "../gather/rewrites.ts";
import type { Difference, Doubt, Likeness, SealedEdit } from "./edit-evidence.ts";
import type { Trial } from "./evidence.ts";

type Ending = Pick<Outcome, "exit" | "ended">;
type EditedContent = Pick<SealedEdit, "before" | "after" | "heirs"> & { differences: Omit<Difference, "place">[] };
/** One test that failed, or a check that failed with no test to blame. */
export type Failed = { check: string; test: TestName } | { check: string; ending: Ending };

/** What was found. A finding's id is a digest of this, so it holds nothing that varies between equal runs. */
export type Fact =
  // In the change itself
  | { kind: "secret"; secrets: readonly SecretFinding[] }
  | { kind: "test_key"; secrets: readonly SecretFinding[]; tree: string }
  | { kind: "file_too_large"; path: string; rule: string }
  | { kind: "no_checks" }
  | { kind: "sealed_file_added"; path: string; before: string | null; after: string | null }
  | ({ kind: "test_edited" | "expectation_changed"; path: string } & EditedContent)
  | { kind: "test_refactored"; path: string; likeness: Likeness; mutants: number }
  | { kind: "checks_changed"; approval: string; paths: readonly string[] }
  | { kind: "tools_upgraded"; paths: readonly string[] }
  | { kind: "tool_replaced"; program: string }
  | { kind: "setup_failed" }
  // In the base
  | { kind: "base_lacks"; need: Need }
  | { kind: "other_version"; difference: string }
  // In a run of a check
  | ({ kind: "failed" | "still_failing" | "flaky" } & Failed)
  | { kind: "test_missing" | "test_skipped"; check: string; test: TestName }
  | { kind: "new_error"; check: string; line: string }
  | { kind: "cut_short" | "nothing_passed" | "new_check_failed"; check: string }
  | { kind: "assertions_off"; check: string; assertions: readonly string[] }
  | { kind: "test_rewritten"; check: string; path: string }
  | { kind: "file_rewritten" | "file_formatted"; check: string; path: string; step: Step; patch: string }
  // In what the runs did not show
  | { kind: "uncovered"; problem: string; approval: string }
  | { kind: "uncounted_tests"; check: string; runners: readonly string[] }
  | { kind: "stopped_early"; check: string; commands: readonly string[]; paths: readonly string[] }
  | { kind: "command_not_followed"; command: string; reason: string }
  | { kind: "proof_missing"; proof: Omit<Proof, "durationMs"> }
  | { kind: "no_test_list" | "replayed" | "waived_failures"; check: string }
  | { kind: "new_tests_skipped"; check: string; names: readonly string[] }
  | { kind: "names_differ"; file: string }
  | { kind: "usual_edits" | "stale_output"; paths: readonly string[] };

/** Any one of the `subjects` settles the finding: a path to unseal, an approval's id, or a failure id. */
export interface Grant {
  kind: "unseal" | "approve" | "waive" | "flake";
  subjects: readonly string[];
}

export interface Details {
  places: readonly Place[];
  grant: Grant | null;
  /** The ids of findings that would explain this one. A failed test explains why later ones did not run. */
  causes: readonly string[];
  /** The runs in which it was seen. */
  seenIn: readonly Trial["label"][];
  /** It passed on the base, so a second run can tell a flake from a fault. */
  isRegression: boolean;
  /** It was no better on the base, so one part of a split goal may leave it to another. */
  isInherited: boolean;
  /** Why an upgrade or an edit could not pass unasked. That rests on runs, so it is no part of the id. */
  aboutUpgrade?: string | undefined;
  aboutEdit?: Doubt;
}

export type Finding = Fact & Details & { id: string };

export function finding(fact: Fact, details: Partial<Details> = {}): Finding {
  const none = { places: [], grant: null, causes: [], seenIn: [], isRegression: false, isInherited: false };
  return { ...fact, ...none, ...details, id: sha256(JSON.stringify(fact)).slice(0, 16) };
}

export const waiver = (...subjects: string[]): Grant => ({ kind: "waive", subjects });
export const approval = (id: string): Grant => ({ kind: "approve", subjects: [id] });
export const idsOf = (findings: readonly Finding[]): string[] => findings.map(({ id }) => id);
