// The third stage: gives each finding an outcome under the operator's grants. The worst outcome is the verdict.
import type { VerifyRequest } from "../../campaign/verification.ts";
import type { Fact, Finding, Grant } from "../findings/finding.ts";

export type Outcome = "fail" | "ask" | "note";
export type Grants = Omit<VerifyRequest, "base" | "candidate" | "scanned" | "gained" | "skipProof" | "requireProof">;

/** A finding that a grant settled is a note. */
export type Ruled = Finding & { outcome: Outcome; isSettled: boolean };

export interface Verdict {
  verdict: "pass" | "ask" | "fail";
  findings: Ruled[];
}

/** Of two outcomes, the first is for a person who is reviewing the change, and the second for a worker, who can fix it. */
type Listed = Outcome | "ask or fail" | "note or fail";

const OUTCOMES: Record<Fact["kind"], Listed> = {
  secret: "fail",
  test_key: "ask or fail",
  file_too_large: "fail",
  no_checks: "ask or fail",
  test_edited: "ask or fail",
  expectation_changed: "ask or fail",
  sealed_file_added: "ask or fail",
  checks_changed: "ask",
  tool_replaced: "fail",
  setup_failed: "fail",
  base_lacks: "ask",
  other_version: "ask",
  failed: "fail",
  still_failing: "ask or fail",
  flaky: "ask",
  test_missing: "fail",
  test_skipped: "fail",
  new_error: "fail",
  cut_short: "fail",
  nothing_passed: "fail",
  new_check_failed: "fail",
  assertions_off: "fail",
  test_rewritten: "fail",
  file_rewritten: "fail",
  file_formatted: "note or fail",
  uncovered: "ask",
  uncounted_tests: "ask",
  stopped_early: "ask",
  proof_missing: "fail",
  test_refactored: "note",
  tools_upgraded: "note",
  command_not_followed: "note",
  no_test_list: "note",
  replayed: "note",
  waived_failures: "note",
  new_tests_skipped: "note",
  names_differ: "note",
  usual_edits: "note",
  stale_output: "note",
};
const WEIGHT: Record<Outcome, number> = { note: 0, ask: 1, fail: 2 };

function outcomeFor(listed: Listed, isReview = false): Outcome {
  if (listed === "ask or fail") return isReview ? "ask" : "fail";
  if (listed === "note or fail") return isReview ? "note" : "fail";
  return listed;
}

export function verdictOn(findings: readonly Finding[], grants: Grants): Verdict {
  const granted: Record<Grant["kind"], ReadonlySet<string>> = {
    unseal: new Set(grants.unsealed),
    approve: new Set(grants.approved),
    waive: new Set(grants.waived),
    flake: new Set([...grants.knownFlakes, ...grants.waived]),
  };
  const ruled = findings.map((one): Ruled => {
    const listed = OUTCOMES[one.kind];
    const outcome = outcomeFor(listed, grants.isReview);
    const { id, grant } = one;
    const isSettled = Boolean(
      (one.isInherited && grants.tolerateBaseFailures) ||
        grant?.subjects.some((subject) => granted[grant.kind].has(subject)) ||
        (grant?.kind === "approve" && grants.approveAll) ||
        (grant && listed.startsWith("ask") && grants.acceptedKinds?.includes(one.kind)) ||
        // Only a question can be accepted, and only one that something could settle.
        (grant && outcome === "ask" && grants.accepted?.includes(id)),
    );
    return { ...one, outcome: isSettled ? "note" : outcome, isSettled };
  });

  // A finding that a graver or equally grave one explains is left out. That cannot change the verdict.
  const open = new Map(
    ruled.flatMap(({ id, outcome }) => (outcome === "note" ? [] : [[id, WEIGHT[outcome]] as const])),
  );
  const shown = ruled.filter(({ causes, outcome }) => !causes.some((id) => (open.get(id) ?? -1) >= WEIGHT[outcome]));
  const has = (wanted: Outcome): boolean => shown.some(({ outcome }) => outcome === wanted);
  return {
    verdict: has("fail") ? "fail" : has("ask") ? "ask" : "pass",
    findings: shown.toSorted((one, other) => WEIGHT[other.outcome] - WEIGHT[one.outcome]),
  };
}

/** The request's grants, with the waivers of the plan. */
export function grantsOf(request: Grants, knownFailures: readonly string[]): Grants {
  return { ...request, waived: [...request.waived, ...knownFailures] };
}
