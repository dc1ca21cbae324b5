// One ticket's whole story, as sections that the terminal and the HTML report both show.

import type { Grade } from "../campaign/grade.ts";
import { describeAttemptProof } from "../campaign/ticket/proof-summary.ts";
import { type Attempt, hasFailed, outcomeOf, passed, type Ticket } from "../campaign/ticket/state.ts";
import type { CheckResult, Proof, Verification } from "../campaign/verification.ts";
import { describePlace, describeSealedChange } from "../campaign/verification-text.ts";
import type { Evidence } from "../journal/evidence.ts";
import { redact } from "../platform/redact.ts";
import { clip } from "../platform/text.ts";
import type { Git } from "../workspace/git.ts";
import { ruled } from "./words.ts";

const MAX_BULK_CHARS = 200_000;

export interface Section {
  title: string;
  text: string;
  /** A log or a diff: folded away in the report, and named but not printed in the terminal. */
  bulk?: { kind: "log" | "diff"; where: string };
  /** A program's output, whose columns matter. */
  fixed?: boolean;
  /** For a diff: the lines to mark. */
  proof?: Proof | undefined;
}

export interface Chapter {
  title: string;
  outcome: "pass" | "fail" | "open" | null;
  startedAt: number | null;
  sections: Section[];
}

export interface Sources {
  git: Git;
  evidence: Evidence;
}

export const section = (title: string, text: string | readonly string[] | null | undefined): Section[] => {
  const joined = typeof text === "string" ? text : text?.join("\n");
  return joined ? [{ title, text: joined }] : [];
};

export async function storyOf(ticket: Ticket, sources: Sources): Promise<Chapter[]> {
  const { brief, baseline, unsealed, tokens } = ticket;
  const outcome = outcomeOf(ticket);
  const sections = [
    ...section("Outcome", outcome && `${outcome.name}${outcome.reason ? `: ${outcome.reason}` : ""}`),
    ...section("Issue", ticket.issue?.url),
    ...section("Pull request", ticket.pull?.url),
    ...section("Revives", ticket.revives),
    ...section("After", ticket.after),
    ...section(
      "Acceptance criteria",
      brief?.criteria.map((criterion) => `- ${criterion}`),
    ),
    ...section(brief?.proof?.required ? "Changes behaviour" : "Changes no behaviour", brief?.proof?.reason),
    ...section(`Approach (${brief?.lane} lane)`, brief?.approach),
    ...section("Failing on the base", baseline?.failures),
    ...section(
      "Existing tests that may change",
      unsealed.map(({ path, reason }) => `${path}: ${reason}`),
    ),
    ...section("Advisor's rulings", ticket.rulings),
    ...section("From the operator", ticket.notes),
    ...section(
      "Tokens",
      Object.entries(tokens).map(([role, { input, output }]) => `${role}: ${input} in, ${output} out`),
    ),
  ];
  const isExempt = brief?.proof?.required === false;
  const attempts = await Promise.all(ticket.attempts.map((attempt) => attemptChapter(attempt, isExempt, sources)));
  return [{ title: `${ticket.key}: ${ticket.title}`, outcome: null, startedAt: null, sections }, ...attempts];
}

async function attemptChapter(attempt: Attempt, isExempt: boolean, { git, evidence }: Sources): Promise<Chapter> {
  const { number, engine, followUp, startPoint, commit, verification, grade, forfeit } = attempt;
  const proof = describeAttemptProof(attempt, isExempt);
  const sameEngine = grade?.engine === engine ? ", the same engine" : "";
  return {
    title: engine ? `Attempt ${number}, by ${engine}${followUp ? " (follow-up)" : ""}` : "The parts together",
    outcome: passed(attempt) ? "pass" : hasFailed(attempt) ? "fail" : "open",
    startedAt: attempt.startedAt,
    sections: [
      ...section("Proof", proof && [proof.headline, ...proof.look]),
      ...section("Sent back because", attempt.feedback),
      ...section("Worker's summary", attempt.summary),
      ...section(
        "Review notes",
        attempt.answers?.map(({ text, answer }) => `${text}\nAnswer: ${answer}\n`),
      ),
      ...section("Why nothing was judged", forfeit),
      ...section("Commit message", attempt.message && `${attempt.message.subject}\n\n${attempt.message.body}`),
      ...section("Candidate", commit && `${commit}, begun from ${startPoint.start.slice(0, 12)}`),
      ...(commit ? await diffSections(git, startPoint.base, commit, verification?.proof) : []),
      ...section(
        `Verification: ${verification?.verdict}`,
        verification && [
          `Plan ${verification.planDigest.slice(0, 12)}`,
          ...verification.problems,
          ...(verification.places ?? []).map(describePlace),
          ...verification.notes,
        ],
      ),
      ...verificationSections(verification, evidence),
      ...section(
        `Grade: ${grade?.verdict}, by ${grade?.engine}${sameEngine}`,
        grade && [grade.summary, ...grade.findings.map((finding) => `- ${finding}`)],
      ),
      ...(grade ? gradeSections(grade) : []),
      ...section("Reflection", attempt.reflection),
    ],
  };
}

function gradeSections({ criteria = [], tried = [], caveats }: Grade): Section[] {
  const rulings = criteria.map(({ criterion, ruling, evidence }) => `${ruled(ruling, criterion)}\n  ${evidence}`);
  const trials = tried.map(({ input, result }) => `${input}\n  ${result}`);
  return [
    ...section("The grader on each criterion", rulings),
    ...section("What the grader says it tried", trials),
    ...section("The grader's caveats", caveats),
  ];
}

export async function diffSections(git: Git, base: string, commit: string, proof?: Proof): Promise<Section[]> {
  const options = ["--no-ext-diff", "--no-textconv", "--no-color", "--src-prefix=a/", "--dst-prefix=b/"];
  const diff = await git.optional(["-c", "core.quotePath=false", "diff", ...options, base, commit]);
  const where = `git diff ${base.slice(0, 12)} ${commit.slice(0, 12)}`;
  return diff
    ? [{ title: "Diff", text: redact(clip(diff, MAX_BULK_CHARS)), bulk: { kind: "diff", where }, proof }]
    : [];
}

/** Each check's log, the sealed paths and the new tests. */
export function verificationSections(
  verification: Verification | null,
  evidence: Pick<Evidence, "read" | "pathOf">,
): Section[] {
  return [
    ...checkSections(verification?.checks ?? [], evidence),
    ...section("Failing part", verification?.excerpt).map((excerpt) => ({ ...excerpt, fixed: true })),
    ...section("Changes to the tests and their settings", verification?.sealedChanges.map(describeSealedChange)),
    ...section("From red to green", verification?.proof?.redGreen),
    ...section("New tests that pass on the base too", verification?.proof?.alreadyGreen),
  ];
}

const RUN_WORDS = { base: "on the base", sealed: "with the original tests", candidate: "with the change's own tests" };

export function checkSections(checks: readonly CheckResult[], evidence: Pick<Evidence, "read" | "pathOf">): Section[] {
  return checks.map(({ name, run, ok, exit, durationMs, counts, log, reused }, index) => {
    const before = checks.slice(0, index).filter((other) => other.name === name && other.run === run).length;
    const which = `${before > 0 ? `Rerun ${before} of check` : "Check"} "${name}", ${RUN_WORDS[run]}${reused ? ", reused from an earlier run" : ""}`;
    const tally = counts
      ? `${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`
      : "tests not counted";
    const ending = exit === null ? "ended by OMS" : `exit ${exit}`;
    return {
      title: `${which}: ${ok ? "ok" : "failed"} (${tally}; ${ending}, ${(durationMs / 1000).toFixed(1)} s)`,
      text: clip(evidence.read(log) ?? "The log is missing.", MAX_BULK_CHARS),
      bulk: { kind: "log", where: evidence.pathOf(log) },
    };
  });
}

export function storyText(chapters: readonly Chapter[]): string {
  const indented = (text: string): string => text.trimEnd().replace(/^/gm, "    ");
  return chapters
    .map(({ title, outcome, sections }) => {
      const body = sections.map(({ title: name, text, bulk }) => `  ${name}\n${indented(bulk?.where ?? text)}`);
      return [`${title}${outcome ? `: ${outcome}` : ""}`, ...body].join("\n");
    })
    .join("\n\n");
}
