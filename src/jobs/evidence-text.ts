// A verification and a grade, as models are told them.
import { type Agenda, type Grade, MAX_RULED } from "../campaign/grade.ts";
import { describeProof } from "../campaign/proof.ts";
import type { Ticket } from "../campaign/ticket/state.ts";
import type { Proof, Verification } from "../campaign/verification.ts";
import { describePlace } from "../campaign/verification-text.ts";
import { renderSkill } from "../config/skills.ts";
import { fenced, oneLine } from "../platform/text.ts";

export const quoted = (text: string | null | undefined): string | null => (text ? fenced(text) : null);

export const listed = (lines: readonly string[]): string | null =>
  quoted([...lines.slice(0, MAX_RULED), ...(lines.length > MAX_RULED ? [`… ${lines.length} in all`] : [])].join("\n"));

/** An item's later lines are indented, so that none of them can pass for another item. */
export const numbered = (items: readonly string[]): string | null =>
  listed(items.map((item, index) => `${index + 1}. ${item.replaceAll("\n", "\n   ")}`));

/** What the grader of the ticket's latest attempt rules on, in the order of the assignment's numbers. */
export function agendaOf({ brief, attempts }: Ticket): Agenda {
  const proof = attempts.at(-1)?.verification?.proof;
  const marks = proof ? linesOf(proof).marks : [];
  return { criteria: brief?.criteria.slice(0, MAX_RULED) ?? [], marks: marks.slice(0, MAX_RULED) };
}

function linesOf(proof: Proof): { marks: string[]; untried: string[] } {
  const { look } = describeProof(proof);
  const count = proof.flags.length + proof.unnoticed.length;
  return { marks: look.slice(0, count), untried: look.slice(count) };
}

/** `doubt` is why the operator would be asked to accept the candidate with no proof. */
export function describeVerification(verification: Verification, doubt?: string): string {
  const { verdict, checks, problems, excerpt, sealedChanges, proof, notes } = verification;
  const placesOf = (problem: string): string[] =>
    (verification.places ?? []).filter((place) => place.problem === problem).map(describePlace);
  return renderSkill("verification", {
    verdict,
    doubt: doubt && oneLine(doubt, 1000),
    checks: listed(
      checks.map(
        ({ name, run, ok, exit, counts }) =>
          `${name} (${run}): ${ok ? "ok" : "failed"}, exit ${exit} ${counts ? JSON.stringify(counts) : ""}`,
      ),
    ),
    problems: listed(problems.map((problem) => [problem, ...placesOf(problem)].join("\n  at "))),
    excerpt: quoted(excerpt),
    proof: proof && {
      headline: describeProof(proof).headline,
      marks: numbered(linesOf(proof).marks),
      untried: listed(linesOf(proof).untried),
    },
    sealed: listed(
      sealedChanges.map(({ path, change, unsealed }) => `${change}: ${path}${unsealed ? " (unsealed)" : ""}`),
    ),
    red: listed(proof?.redGreen ?? []),
    green: listed(proof?.alreadyGreen ?? []),
    notes: listed(notes),
  });
}

/** Only what the next attempt can act on. */
export function describeGrade({ verdict, summary, findings, criteria = [], marks = [], tried = [] }: Grade): string {
  const points = [
    ...findings,
    ...criteria.flatMap(({ criterion, ruling, evidence }) =>
      ruling === "met" || ruling === "overruled" ? [] : [`${ruling}: ${criterion} ${evidence}`],
    ),
    ...marks.flatMap(({ mark, ruling, reason }) => (ruling === "defect" ? [`${mark} ${reason}`] : [])),
    ...tried.map(({ input, result }) => `The grader's own test, which may be wrong: ${input}: ${result}`),
  ];
  return [`${verdict}: ${summary}`, ...points.map((point) => `- ${point}`)].join("\n");
}
