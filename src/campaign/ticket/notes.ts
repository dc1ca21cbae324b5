// A person's review of a result, as a list of notes that the worker must answer one by one.
import { oneLine, plural } from "../../platform/text.ts";

export interface Note {
  /** A file and perhaps a line, or null for a note on the whole change. */
  place: string | null;
  text: string;
  /** The line of the diff that it was made on. */
  line?: string | undefined;
}

export interface AnsweredNote extends Note {
  answer: string;
}

/** Why a report cannot be taken, or null when it answers every note. */
export function answersMistake(notes: readonly Note[], answers: readonly string[]): string | null {
  if (notes.length === 0) return null;
  if (answers.some((answer) => oneLine(answer, 10) === "")) return "One of the report's answers is blank.";
  if (answers.length === notes.length) return null;
  return `The review has ${plural(notes.length, "note")}, and the report has ${plural(answers.length, "answer")}.`;
}

export function withAnswers(notes: readonly Note[], answers: readonly string[]): AnsweredNote[] {
  return notes.map(({ place, text }, index) => ({ place, text, answer: answers[index] ?? "" }));
}

export function describeNote({ place, text }: Note): string {
  return place ? `${place}: ${text}` : text;
}

/** Two lines: the note, and under it the answer. */
export function describeAnswer(note: AnsweredNote): string {
  return `${oneLine(describeNote(note), 300)}\n  Answer: ${oneLine(note.answer, 1000)}`;
}
