// The one place where a finding becomes words. Every view shows these sentences, and no code reads them.
import { describeNeed } from "../../campaign/checks/needs.ts";
import { describeProof } from "../../campaign/proof.ts";
import { failureId, type TestName } from "../../ecosystems/census.ts";
import { clip } from "../../platform/text.ts";
import { describeFindings } from "../../secrets/scan.ts";
import type { Finding } from "../findings/finding.ts";
import { endingOf } from "../gather/logs.ts";
import type { Ruled } from "../verdict/verdict.ts";
import { describeDifferences, describeDoubt, describeHarmless } from "./test-edits.ts";

const MAX_NAMED = 10;

export function listOf(items: readonly string[]): string {
  const more = items.length > MAX_NAMED ? ` and ${items.length - MAX_NAMED} more` : "";
  return items.slice(0, MAX_NAMED).join(", ") + more;
}

/** The id by which `known_failures` names the test or the check that a finding is about. */
export function failureIdOf(about: { check: string; test?: TestName }): string {
  return about.test ? failureId(about.check, about.test) : about.check;
}

function testOf(about: { check: string; test: TestName }): string {
  const { file, name } = about.test;
  return `"${failureIdOf(about)}"${file && name ? ` (${file})` : ""}`;
}

export function messageOf(one: Ruled): string {
  return one.isSettled ? settledMessage(one) : openMessage(one);
}

/** Whether a note limits a pass so much that every ending shows it. */
export function isCaveat(one: Ruled): boolean {
  if (!one.isSettled)
    return [
      "no_test_list",
      "replayed",
      "waived_failures",
      "stale_output",
      "file_formatted",
      "command_not_followed",
    ].includes(one.kind);
  return (
    "ending" in one ||
    ["expectation_changed", "flaky", "file_rewritten", "uncovered", "uncounted_tests", "stopped_early"].includes(
      one.kind,
    )
  );
}

function openMessage(one: Ruled): string {
  const inRun = one.seenIn.includes("sealed") ? "In the sealed run," : "With the candidate's own tests,";
  const toWorker = one.outcome === "fail" ? " That file is sealed. Restore it, or ask for it to be unsealed." : "";
  switch (one.kind) {
    case "secret":
      return `The candidate holds what looks like a secret:\n${describeFindings(one.secrets)}`;
    case "test_key":
      return `The candidate's tests hold a private key, which is safe only if it protects nothing real:\n${describeFindings(one.secrets)}`;
    case "file_too_large":
      return `${one.path} is ${one.rule}. Delete it, or keep it in Git LFS. The limit is "file_mb" under "limits" in .oms.json.`;
    case "no_checks":
      return "No check was found in the base, and nothing passes by default.";
    case "test_edited":
      return `An existing test in ${one.path} was changed or removed. ${describeDoubt(one.aboutEdit ?? { reason: "unknown" })}${toWorker}`;
    case "expectation_changed":
      return `An expected value in ${one.path} was changed along with the source. ${describeDifferences(one.differences)}${toWorker}`;
    case "test_refactored":
      return describeHarmless(one.path, one.likeness, one.mutants);
    case "sealed_file_added":
      return `The existing tests pass only with the new file ${one.path}, which counts as a test file and so is left out of the sealed run.`;
    case "checks_changed":
      return `The candidate changes how it is checked or installed, which a person must approve: ${listOf(one.paths)}.${one.aboutUpgrade ? ` It only raises versions, but ${one.aboutUpgrade}.` : ""}`;
    case "tools_upgraded":
      return `Tools have new versions in ${listOf(one.paths)}. The same tests ran, and each check that caught a planted fault on the base still does.`;
    case "tool_replaced":
      return `The candidate's dependencies replace ${one.program}, which the checks run.`;
    case "setup_failed":
      return "Setup failed on the candidate's manifests. After changing dependencies, have OMS install them.";
    case "base_lacks":
      return describeNeed(one.need);
    case "other_version":
      return one.difference;
    case "still_failing":
    case "failed":
      if (one.outcome === "ask") return `"${failureIdOf(one)}" fails on the base, and still fails.`;
      return "test" in one
        ? `${inRun} ${testOf(one)} failed.`
        : `${inRun} the check ${one.check} ${endingOf(one.ending)}.`;
    case "flaky":
      return `"${failureIdOf(one)}" failed once and passed once.`;
    case "test_missing":
      return `${inRun} ${testOf(one)} did not run.`;
    case "test_skipped":
      return `${inRun} ${testOf(one)} was skipped.`;
    case "new_error":
      return `${inRun} the check ${one.check} already fails on the base, but now reports a new error: ${one.line}.`;
    case "cut_short":
      return `${inRun} the check ${one.check} exited with 0 before its tests had finished.`;
    case "nothing_passed":
      return `${inRun} the check ${one.check} exited with 0, but no test passed.`;
    case "new_check_failed":
      return `The check ${one.check}, which is new in this change, failed.`;
    case "assertions_off":
      return `${inRun} the check ${one.check} ran with assertions switched off, which the base does not do: ${one.assertions.slice(0, 5).join(", ")} did not fail when they should have.`;
    case "test_rewritten":
      return `${inRun} the check ${one.check} wrote to the sealed file ${one.path}.`;
    case "file_rewritten":
      return `${inRun} ${one.step.title} changed ${one.path}, so what was checked is not what would be delivered. Run \`${clip(one.step.command, 200)}\` and keep its changes.`;
    case "file_formatted":
      return `${inRun} ${one.step.title} changed the layout of ${one.path}. Run \`${clip(one.step.command, 200)}\` and keep its changes.`;
    case "uncovered":
      return one.problem;
    case "uncounted_tests":
      return `The check ${one.check} ran ${listOf(one.runners)}, whose tests OMS could not count, so a test that was skipped or never ran would go unseen.`;
    case "stopped_early": {
      const left = [
        ...one.paths.map((path) => `tests in ${path}`),
        ...one.commands.map((line) => `\`${clip(line, 100)}\``),
      ];
      return `The check ${one.check} fails in a waived test, which may have kept these from running: ${listOf(left)}.`;
    }
    case "command_not_followed":
      return `OMS could not follow \`${clip(one.command, 200)}\`, since ${one.reason}. It sealed every script that this might run.`;
    case "proof_missing":
      return `--require-proof was given. ${describeProof({ ...one.proof, durationMs: 0 }).headline}`;
    case "no_test_list":
      return `The check ${one.check} has no test list, so only its exit status was judged.`;
    case "replayed":
      return `The check ${one.check} replayed results from a task runner's cache, so some tests may not have run.`;
    case "waived_failures":
      return `The check ${one.check} fails only in waived tests.`;
    case "new_tests_skipped":
      return `The check ${one.check} skipped tests that the base did not report: ${listOf(one.names)}`;
    case "names_differ":
      return `Test names in ${one.file || "the report"} differ between runs, so some tests were matched by count instead of by name.`;
    case "usual_edits":
      return `The checks change these files as they do on the base: ${listOf(one.paths)}`;
    case "stale_output":
      return `The checks rebuilt tracked output that the change does not update: ${listOf(one.paths)}. The committed output is stale until you build and commit it.`;
  }
}

function settledMessage(one: Ruled): string {
  if (one.kind === "flaky") return `The known flake "${failureIdOf(one)}" failed once and passed once.`;
  if (one.kind === "checks_changed") return `The operator approved changes to ${listOf(one.paths)}.`;
  if ("patch" in one) return `The checks changed a file, which is waived: ${one.path}`;
  if ("ending" in one)
    return one.ending.ended
      ? `The check ${one.check} ${endingOf(one.ending)} and is waived, so it showed nothing.`
      : `The check ${one.check} fails and is waived. Its errors were compared with the base's as text, so a new error is missed if it reads like an old one or an earlier error hides it.`;
  return `${openMessage(one)} ${isWaiver(one) ? "That is waived." : "That was accepted."}`;
}

const isWaiver = ({ grant }: Finding): boolean => grant === null || grant.kind === "waive";
