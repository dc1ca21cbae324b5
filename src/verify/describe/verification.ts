// The last stage: puts the evidence and the verdict into the record that journals store and every view reads.
import type { CheckResult, ReportedFinding, Verification } from "../../campaign/verification.ts";
import { clip, oneLine, printable } from "../../platform/text.ts";
import type { Evidence } from "../findings/evidence.ts";
import type { CheckRun } from "../gather/checks.ts";
import { excerptsOf } from "../gather/logs.ts";
import type { Ruled, Verdict } from "../verdict/verdict.ts";
import { failureIdOf, isCaveat, listOf, messageOf } from "./messages.ts";

/** Bounds the problems, the failures and the notes. Every question is kept, since each needs an answer. */
const MAX_LISTED = 30;
const MAX_DIFF_CHARS = 8000;

type StoreRun = (label: CheckResult["run"], run: CheckRun, ok: boolean) => CheckResult;

const sentence = (text: string): string => oneLine(text, 1000);
const distinct = (texts: readonly string[]): string[] => [...new Set(texts.map(sentence))];

export function describe(evidence: Evidence, { verdict, findings }: Verdict, storeRun: StoreRun): Verification {
  const having = (wanted: Ruled["outcome"]): Ruled[] => findings.filter(({ outcome }) => outcome === wanted);
  const [failures, questions, notes] = [having("fail"), having("ask"), having("note")];
  const open = [...failures, ...questions];
  const listed = open.slice(0, MAX_LISTED);
  const caveats = [...evidence.caveats, ...notes.filter(isCaveat).slice(0, MAX_LISTED).map(messageOf)];
  // A waived test is a finding, but too slight to be a note of its own.
  const remarks = notes.filter((one) => !("test" in one)).slice(0, MAX_LISTED);
  const runs = runsOf(evidence, open);
  const { commit, tree, planDigest, sealedChanges, proof } = evidence;
  return {
    commit,
    tree,
    planDigest,
    verdict: verdict === "ask" ? firstQuestion(questions) : verdict,
    findings: [...failures.slice(0, MAX_LISTED), ...questions, ...notes.slice(0, MAX_LISTED)].map(reported),
    problems: [
      ...sealHint(evidence, failures),
      ...listed.map((one) => sentence(messageOf(one))),
      ...(open.length > MAX_LISTED ? [`There are ${open.length - MAX_LISTED} more problems.`] : []),
    ],
    places: listed.flatMap((one) => one.places.map((place) => ({ ...place, problem: sentence(messageOf(one)) }))),
    checks: runs.map(({ label, run, ok }) => storeRun(label, run, ok)),
    excerpt: excerptOf(evidence, open, runs),
    sealedChanges,
    ...subjectsOf(evidence, findings),
    ...(proof && { proof }),
    caveats: distinct(caveats),
    notes: distinct([...evidence.notes, ...caveats, ...remarks.map(messageOf)]),
  };
}

function reported(one: Ruled): ReportedFinding {
  const { id, kind, outcome, places, grant } = one;
  return { id, kind, outcome, message: sentence(messageOf(one)), places: [...places], grant: grant?.kind ?? null };
}

/** A campaign asks one kind of question at a time. */
function firstQuestion(questions: readonly Ruled[]): Verification["verdict"] {
  if (questions.some(({ kind }) => kind === "checks_changed")) return "needs_approval";
  return questions.some(({ kind }) => kind === "flaky") ? "flaky" : "uncovered";
}

/** What a campaign or the plugin records when the operator says yes. */
function subjectsOf(
  { configuration, uncovered }: Evidence,
  findings: readonly Ruled[],
): Pick<Verification, "approval" | "flaky" | "failed" | "uncovered"> {
  const open = findings.filter(({ outcome }) => outcome !== "note");
  const isUnapproved = configuration && open.some(({ kind }) => kind === "checks_changed");
  const flaky = open.flatMap((one) => (one.kind === "flaky" ? failureIdOf(one) : []));
  const failed = open.flatMap((one) => (one.outcome === "fail" && "check" in one ? failureIdOf(one) : []));
  const hasFailed = open.some(({ outcome }) => outcome === "fail");
  // A campaign asks about any other gap, such as uncounted tests, as it does about uncovered code.
  const gap = !hasFailed && open.find(({ kind, grant }) => grant?.kind === "approve" && kind !== "checks_changed");
  const untested =
    gap && gap.kind !== "uncovered"
      ? { id: gap.id, paths: [] }
      : findings.some(({ kind }) => kind === "uncovered") && uncovered;
  return {
    approval: isUnapproved ? { id: configuration.id, diff: configuration.diff } : null,
    flaky: [...new Set(flaky)],
    ...(failed.length > 0 && { failed: [...new Set(failed)] }),
    ...(untested && { uncovered: { id: untested.id, paths: untested.paths } }),
  };
}

/** Tells a worker why checks that pass for it have failed here. */
function sealHint({ trials, withheld }: Evidence, failures: readonly Ruled[]): string[] {
  const failedIn = new Set(failures.flatMap(({ seenIn }) => seenIn));
  const ownPassed = trials.some(({ label }) => label === "candidate") && !failedIn.has("candidate");
  if (!ownPassed || !failedIn.has("sealed") || withheld.length === 0) return [];
  return [
    sentence(
      `The checks pass only with the candidate's version of ${listOf(withheld)}, which the sealed run does not use unless it is unsealed.`,
    ),
  ];
}

interface ShownRun {
  label: CheckResult["run"];
  run: CheckRun;
  ok: boolean;
  isQuoted: boolean;
}

function runsOf({ trials, gained }: Evidence, open: readonly Ruled[]): ShownRun[] {
  const ofTrials = trials.flatMap(({ label, runs, reruns }) =>
    [...runs, ...reruns].map((run) => {
      const own = open.filter((one) => "check" in one && one.check === run.name && one.seenIn.includes(label));
      const isBlamed = own.some(({ kind }) => kind !== "flaky");
      const isFirst = runs.includes(run);
      const failedOnce = isFirst && run.exit !== 0 && reruns.some(({ name }) => name === run.name);
      return { label, run, ok: !isBlamed && !failedOnce, isQuoted: isFirst && own.length > 0 };
    }),
  );
  const ofGained = gained.map(
    (run): ShownRun => ({ label: "candidate", run, ok: run.exit === 0, isQuoted: run.exit !== 0 }),
  );
  return [...ofTrials, ...ofGained];
}

function excerptOf({ setupFailure }: Evidence, open: readonly Ruled[], runs: readonly ShownRun[]): string {
  const diffs = open.flatMap((one) => ("patch" in one ? `--- what ${one.step.title} changed\n${one.patch}` : []));
  const logs = excerptsOf(runs.filter(({ isQuoted }) => isQuoted).map(({ label, run }) => [label, run]));
  return [setupFailure, clip(printable(diffs.join("\n")), MAX_DIFF_CHARS), logs].filter(Boolean).join("\n");
}
