import { describeProof } from "../../campaign/proof.ts";
import type { Plan, Verification } from "../../campaign/verification.ts";
import { commandLine } from "../../campaign/verification-text.ts";
import { clip } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import type { Host } from "../hosts/host.ts";
import type { Baseline, CheckRun, Consent, Question } from "../session/state.ts";
import { clipMiddle } from "./baseline.ts";
import { describeLacks, listed, openNeeds, questionFor } from "./questions.ts";
import { SETTINGS_FILE, type SettingsChange } from "./seal.ts";

const MAX_EXCERPT_CHARS = 3500;

interface Findings {
  result: Verification;
  checks: Plan["checks"];
  baseline: Baseline;
  waived: string[];
  settings: SettingsChange | null;
  sandboxed: boolean;
}

export function describeRun(
  host: Host,
  given: Consent,
  findings: Findings,
): Pick<CheckRun, "passed" | "report" | "question"> {
  const { result, checks, baseline, waived, settings, sandboxed } = findings;
  const passed = result.verdict === "pass" && !settings;
  const stillRed = baseline.failures.filter((id) => result.failed?.includes(id));
  const question = result.verdict === "pass" ? questionFor({ settings: settings?.digest }) : ask(given, findings);
  const proof = passed && result.proof ? describeProof(result.proof) : null;
  const report = [
    `Verification ${passed ? "passed" : "FAILED"}, ${sandboxed ? "sandboxed" : "NOT sandboxed"}: ${checks.map(commandLine).join(", ")}`,
    clip([...result.problems, ...new Set([...(result.caveats ?? []), ...result.notes])].join("\n"), 1500),
    waived.length > 0 && `The user lets these stay red, as they were before the session:\n${listed(waived)}`,
    proof && [proof.headline, clip(listed(proof.look), 1500)].join("\n").trim(),
    !passed && clip(result.excerpt, MAX_EXCERPT_CHARS),
    result.verdict === "fail" &&
      baseline.cannotStart &&
      guidance(host, "cannot-run", { cause: clipMiddle(baseline.cannotStart) }),
    stillRed.length > 0 && guidance(host, "baseline-red", { failures: listed(stillRed) }),
    stillRed.length > 0 && describeLacks(host, baseline.needs),
    question && describeQuestion(host, question, settings, result),
  ];
  return { passed, report: report.filter(Boolean).join("\n"), question };
}

/** A changed `.oms.json` may be the cure, so it can be approved although nothing ran. */
export function describeBlocked(
  host: Host,
  cause: string,
  settings: SettingsChange | null,
): Pick<CheckRun, "report" | "question"> {
  const question = questionFor({ settings: settings?.digest });
  const ask = question ? `\n${describeQuestion(host, question, settings)}` : "";
  return { report: guidance(host, "cannot-run", { cause: clipMiddle(cause) }) + ask, question };
}

function ask(given: Consent, { result, baseline, settings }: Findings): Question | null {
  const { approval, flaky, uncovered, failed = [] } = result;
  const stillRed = baseline.failures.filter((id) => failed.includes(id));
  const change = questionFor({
    unsealed: pathsToUnseal(result).filter((path) => !given.unsealed.includes(path)),
    approved: [approval, uncovered].flatMap((each) => each?.id ?? []),
    knownFlakes: flaky,
    supplied: stillRed.length > 0 && !settings ? openNeeds(baseline.needs, given) : [],
    settings: settings?.digest,
  });
  // A waiver is never slipped in with something else, and is offered only when it is all that stands in the way.
  const waived = stillRed.filter((id) => !given.waived?.includes(id));
  return change ?? (failed.every((id) => stillRed.includes(id)) ? questionFor({ waived }) : null);
}

/** A file that only gained tests needs no approval, unless the checks pass with it and fail without it. */
function pathsToUnseal({ findings = [], sealedChanges, checks, failed = [] }: Verification): string[] {
  const edited = findings.filter(({ grant, outcome }) => grant === "unseal" && outcome !== "note");
  const own = checks.filter(({ run }) => run === "candidate");
  const needsAdditions = own.length > 0 && own.every(({ ok }) => ok) && failed.length > 0;
  const extended = sealedChanges.filter(({ onlyAdds }) => onlyAdds && needsAdditions);
  return [...new Set([...edited.flatMap(({ places }) => places), ...extended].map(({ path }) => path))];
}

function describeQuestion(
  host: Host,
  { unsealed, knownFlakes, supplied = [], waived = [] }: Question,
  settings: SettingsChange | null,
  result?: Verification,
): string {
  if (waived.length > 0) return "";
  const changes = [
    ...unsealed.map((path) => `the change to the sealed file ${path}`),
    ...knownFlakes.map((id) => `${id} as a known flake`),
    ...(result?.uncovered?.paths ?? []).map((path) => `the change to ${path}, which no test reached`),
    ...(result?.findings ?? []).flatMap(({ id, message }) => (id === result?.uncovered?.id ? message : [])),
  ];
  const diffs = [
    result?.approval && `- this change to how the checks run:\n${clip(result.approval.diff, 1200)}`,
    settings && `- this change to ${SETTINGS_FILE}:\n${clip(settings.diff, 1200)}`,
  ].filter(Boolean);
  if (changes.length + diffs.length === 0) return "";
  const lacks = supplied.map(({ name }) => `that the checks have ${name}, as described above`);
  return guidance(host, "consent", { items: [listed([...changes, ...lacks]), ...diffs].join("\n").trim() });
}
