import type { Plan, Verification } from "../../campaign/verification.ts";
import { commandLine } from "../../campaign/verification-text.ts";
import { sha256 } from "../../platform/digest.ts";
import { clip } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import type { Host } from "../hosts/host.ts";
import type { CheckRun, Consent } from "../session/state.ts";
import { SETTINGS_FILE } from "./seal.ts";

const MAX_EXCERPT_CHARS = 3500;

/** `lacks` says what isolation keeps from the checks. */
export function describeRun(
  host: Host,
  given: Consent,
  {
    result,
    checks,
    lacks,
    sandboxed,
  }: { result: Verification; checks: Plan["checks"]; lacks: string[]; sandboxed: boolean },
): Pick<CheckRun, "passed" | "report" | "question"> {
  const passed = result.verdict === "pass";
  const question = result.verdict === "pass" ? null : questionFor(result, given);
  const items = question && [
    ...question.unsealed.map((path) => `- the change to the sealed file ${path}`),
    ...question.knownFlakes.map((id) => `- ${id} as a known flake`),
    ...(result.approval ? [`- this change to how the checks run:\n${clip(result.approval.diff, 1200)}`] : []),
    ...(result.uncovered?.paths ?? []).map((path) => `- the change to ${path}, which no test reached`),
  ];
  const report = [
    `Verification ${passed ? "passed" : "FAILED"}, ${sandboxed ? "sandboxed" : "NOT sandboxed"}: ${checks.map(commandLine).join(", ")}`,
    lacks.length > 0 ? guidance(host, "lacking", { lacks: clip(lacks.join("\n"), 1500) }) : "",
    clip([...result.problems, ...result.notes].join("\n"), 1500),
    passed ? "" : clip(result.excerpt, MAX_EXCERPT_CHARS),
    question && items ? guidance(host, "consent", { code: question.code, items: clip(items.join("\n"), 2000) }) : "",
  ];
  return { passed, report: report.filter(Boolean).join("\n"), question };
}

function questionFor(
  { sealedChanges, approval, flaky, uncovered }: Verification,
  given: Consent,
): CheckRun["question"] {
  const consent = {
    unsealed: sealedChanges
      .filter(
        ({ path, change, unsealed }) =>
          (change !== "added" || path === SETTINGS_FILE) && !unsealed && !given.unsealed.includes(path),
      )
      .map(({ path }) => path),
    approved: [approval, uncovered].flatMap((change) => change?.id ?? []),
    knownFlakes: flaky,
  };
  return Object.values(consent).flat().length > 0
    ? { ...consent, code: sha256(JSON.stringify(consent)).slice(0, 6) }
    : null;
}
