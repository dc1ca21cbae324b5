// The second stage: everything that the evidence shows. It knows no grant, so one pass serves every front end.
import type { Place } from "../../campaign/verification.ts";
import { keyOf } from "../../ecosystems/census.ts";
import type { Evidence } from "./evidence.ts";
import { approval, type Finding, finding, idsOf } from "./finding.ts";
import { logPlaces } from "./places.ts";
import { scanFindings } from "./scan.ts";
import { testEditFindings } from "./test-edits.ts";
import { trialFindings } from "./trial.ts";

export function findingsIn(evidence: Evidence): Finding[] {
  const inRuns = runFindings(evidence);
  return [...changeFindings(evidence, inRuns), ...baseFindings(evidence), ...inRuns, ...gapFindings(evidence, inRuns)];
}

function changeFindings(evidence: Evidence, inRuns: readonly Finding[]): Finding[] {
  const { sealedEdits, configuration, swappedTools } = evidence;
  const found = scanFindings(evidence);
  if (!evidence.hasChecks) found.push(finding({ kind: "no_checks" }));
  const failures = idsOf(inRuns.filter(({ kind }) => kind === "failed"));
  found.push(...testEditFindings(sealedEdits, failures));
  if (configuration) found.push(configurationFinding(configuration));
  for (const program of swappedTools) found.push(finding({ kind: "tool_replaced", program }));
  if (evidence.setupFailure !== null) found.push(finding({ kind: "setup_failed" }));
  return found;
}

function baseFindings({ whyChecksFail }: Evidence): Finding[] {
  return [
    ...(whyChecksFail?.needs.map((need) => finding({ kind: "base_lacks", need })) ?? []),
    ...(whyChecksFail?.otherVersions.map((difference) => finding({ kind: "other_version", difference })) ?? []),
  ];
}

export function configurationFinding({ id, places, upgrade }: NonNullable<Evidence["configuration"]>): Finding {
  const paths = places.map(({ path }) => path);
  if (upgrade?.doubt === null) return finding({ kind: "tools_upgraded", paths }, { places });
  const details = { places, grant: approval(id), aboutUpgrade: upgrade?.doubt };
  return finding({ kind: "checks_changed", approval: id, paths }, details);
}

/** A finding that the sealed run and the candidate's both show is listed once. */
function runFindings(evidence: Evidence): Finding[] {
  const found = new Map<string, Finding>();
  for (const trial of evidence.trials) {
    for (const one of trialFindings(trial, evidence.baseRuns)) {
      const earlier = found.get(one.id);
      const run = trial.runs.find(({ name }) => "check" in one && name === one.check);
      if (earlier) earlier.seenIn = [...new Set([...earlier.seenIn, ...one.seenIn])];
      else found.set(one.id, { ...one, places: placesOf(one, evidence, run) });
    }
  }
  const gained = evidence.gained.filter(({ exit }) => exit !== 0);
  return [...found.values(), ...gained.map(({ name }) => finding({ kind: "new_check_failed", check: name }))];
}

function placesOf(one: Finding, evidence: Evidence, run?: Evidence["baseRuns"][number]): readonly Place[] {
  if ("test" in one) return [evidence.definitions.get(keyOf(one.test)) ?? []].flat();
  if (!run || !("ending" in one || one.kind === "new_error")) return one.places;
  const onBase = evidence.baseRuns.find(({ name }) => name === run.name);
  return logPlaces(run.log, onBase?.log ?? "", evidence.paths, run.cwd);
}

/** Gaps in the evidence, such as code that no test reaches or a check that lists no tests. */
function gapFindings(evidence: Evidence, inRuns: readonly Finding[]): Finding[] {
  const { uncovered, proof } = evidence;
  const found: Finding[] = [];
  for (const { name: check, census, uncounted = [] } of evidence.trials.at(-1)?.runs ?? []) {
    const causes = idsOf(inRuns.filter((one) => one.kind === "failed" && one.check === check));
    if (uncounted.length > 0) {
      const one = finding({ kind: "uncounted_tests", check, runners: uncounted }, { causes });
      found.push({ ...one, grant: approval(one.id) });
    } else if (!census?.tests.length && evidence.testChecks.includes(check)) {
      found.push(finding({ kind: "no_test_list", check }));
    }
    if (evidence.replayed.includes(check) && evidence.testChecks.includes(check))
      found.push(finding({ kind: "replayed", check }));
    const known = new Set(evidence.baseRuns.find(({ name }) => name === check)?.census?.tests.map(keyOf));
    const skipped = census?.tests.filter((test) => test.status === "skipped" && !known.has(keyOf(test))) ?? [];
    if (skipped.length > 0)
      found.push(finding({ kind: "new_tests_skipped", check, names: skipped.map(({ name, file }) => name || file) }));
  }
  for (const { check, commands, places } of evidence.unreached) {
    const causes = idsOf(inRuns.filter((one) => "test" in one && one.check === check));
    const one = finding(
      { kind: "stopped_early", check, commands, paths: places.map(({ path }) => path) },
      { places, causes },
    );
    found.push({ ...one, grant: approval(one.id) });
  }
  for (const { command, reason } of evidence.unfollowed)
    found.push(finding({ kind: "command_not_followed", command, reason }));
  // A test that is still red may be why nothing is covered.
  const causes = idsOf(inRuns.filter(({ kind }) => kind === "still_failing"));
  uncovered?.problems.forEach((problem, index) => {
    const details = { grant: approval(uncovered.id), causes, places: index === 0 ? uncovered.places : [] };
    found.push(finding({ kind: "uncovered", problem, approval: uncovered.id }, details));
  });
  if (evidence.isProofRequired && proof && !["proven", "not_needed"].includes(proof.level)) {
    const { durationMs, ...shown } = proof;
    found.push(finding({ kind: "proof_missing", proof: shown }));
  }
  return found;
}
