// What gathering hands to the pure stages. It is data only: no tree, no function and no open file.
import type { Need, Place, Proof, Verification } from "../../campaign/verification.ts";
import type { Test } from "../../ecosystems/census.ts";
import type { SecretFinding } from "../../secrets/scan.ts";
import type { Uncovered } from "../coverage/uncovered.ts";
import type { CheckRun } from "../gather/checks.ts";
import type { SealedEdit } from "./edit-evidence.ts";

/** A test that ran before, and so has to run again. */
export interface ExpectedTest extends Test {
  /** It stands in a file that may change, so it may be gone. */
  isUnsealed: boolean;
  /** Its name is put together while the tests run, and so may differ between runs. */
  isComputed: boolean;
}

/** The runs of the checks on one tree. */
export interface Trial {
  /** The sealed tree has the base's tests, and the candidate's has its own. When they are the same it is "sealed". */
  label: "sealed" | "candidate";
  runs: readonly CheckRun[];
  /** A second run of some checks, made to tell a flake from a fault. */
  reruns: readonly CheckRun[];
  /** By the check's name. */
  expected: ReadonlyMap<string, readonly ExpectedTest[]>;
  /** How this tree differs from the base. */
  changed: ReadonlyMap<string, "added" | "modified" | "deleted">;
  /** Whether this is the very tree that would be delivered. */
  isDelivered: boolean;
  /** Those of the tracked files that the checks rewrote which are a build's output. */
  buildOutputs: readonly string[];
}

/** What a check that stopped at a failed test may have left undone. */
export interface Unreached {
  check: string;
  commands: string[];
  /** Tests that stand in the files, and that no check reported. */
  places: Place[];
}

export interface Evidence {
  commit: string;
  tree: string;
  planDigest: string;
  hasChecks: boolean;
  /** The names of the checks that run tests. */
  testChecks: readonly string[];
  /** The failure ids that the plan waives. */
  knownFailures: readonly string[];
  /** Every file of the candidate. */
  paths: readonly string[];
  secrets: readonly SecretFinding[];
  /** Those of the secrets that are private keys in tests. */
  testKeys: readonly SecretFinding[];
  baseRuns: readonly CheckRun[];
  /** What the sandbox keeps from the checks, and toolchains that are not the pinned ones. Sought only if a check fails. */
  whyChecksFail: { needs: readonly Need[]; otherVersions: readonly string[] } | null;

  sealedChanges: Verification["sealedChanges"];
  sealedEdits: readonly SealedEdit[];
  /** The changed test files that the sealed run left out or restored. */
  withheld: readonly string[];
  /** Changes to how the candidate is checked or installed. `id` names exactly these. */
  configuration: {
    id: string;
    diff: string;
    places: Place[];
    /** Set when only versions of tools rose. With no `doubt`, the checks were seen to work as before. */
    upgrade?: { doubt: string | null };
  } | null;
  /** Programs of the checks that another package provides once the candidate's dependencies are installed. */
  swappedTools: readonly string[];
  /** Commands of the checks that could not be followed, for which more files were sealed. */
  unfollowed: readonly { command: string; reason: string }[];
  /** The end of the log, if setup failed on the candidate. */
  setupFailure: string | null;

  trials: readonly Trial[];
  /** The checks in which a task runner took results from its own cache. */
  replayed: readonly string[];
  /** Where the tests that failed or did not run are defined, by `keyOf`. */
  definitions: ReadonlyMap<string, Place>;
  /** The runs of checks that came with the change. */
  gained: readonly CheckRun[];
  unreached: readonly Unreached[];
  uncovered: (Uncovered & { places: Place[] }) | null;
  proof: Proof | null;
  isProofRequired: boolean;

  /** Sentences about the surroundings, such as a missing sandbox. They are shown, and decide nothing. */
  notes: readonly string[];
  caveats: readonly string[];
}
