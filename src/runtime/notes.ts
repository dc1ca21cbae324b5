// What campaigns have learned about the repository, in a file that the operator may edit.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { readUnicode, writeAtomic } from "../platform/files.ts";
import { redact } from "../platform/redact.ts";
import { clip, oneLine } from "../platform/text.ts";
import type { Services } from "./services.ts";

export const MAX_NOTES_CHARS = 6000;
const MAX_FILE_BYTES = 1_000_000;
const MAX_LESSON_CHARS = 300;
const HEADING =
  "# Notes for OMS's advisors\n\nEdit freely. To make room, OMS removes the oldest lines that start with a date.\n";
const DATED = /^- \d{4}-\d\d-\d\d: /;

type Scope = Pick<Services, "repository" | "log">;

const notesFile = ({ repository }: Scope): string => join(repository.root, ".oms", "notes.md");

function load(scope: Scope): string | null {
  const stats = lstatSync(notesFile(scope), { throwIfNoEntry: false });
  if (!stats) return null;
  // A repository could commit a link here, to have any file sent to a model.
  if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw new Error("It is no plain file of at most 1 MB.");
  return readUnicode(notesFile(scope));
}

/** Notes are optional, so an error with them is only logged. */
function orNothing<Result>({ log }: Scope, work: () => Result): Result | null {
  try {
    return work();
  } catch (error) {
    log.warn({ err: error }, ".oms/notes.md was passed over");
    return null;
  }
}

export function readNotes(scope: Scope): string | null {
  return orNothing(scope, () => clip(load(scope)?.trim() ?? "", MAX_NOTES_CHARS)) || null;
}

export function addNotes(scope: Scope, lessons: readonly string[], now = new Date()): void {
  if (lessons.length === 0) return;
  orNothing(scope, () => {
    const text = load(scope) ?? `${HEADING}\n`;
    const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
    const lines = text.split(/\r?\n/);
    if (lines.at(-1) === "") lines.pop();
    for (const lesson of lessons.map((one) => oneLine(redact(one), MAX_LESSON_CHARS))) {
      const isKnown = lines.some((line) => line.toLowerCase().includes(lesson.toLowerCase()));
      if (!isKnown) lines.push(`- ${now.toISOString().slice(0, 10)}: ${lesson}`);
    }
    const oldest = (): number => lines.findIndex((line) => DATED.test(line));
    while (lines.join(lineEnd).length > MAX_NOTES_CHARS && oldest() >= 0) lines.splice(oldest(), 1);
    writeAtomic(notesFile(scope), lines.join(lineEnd) + lineEnd);
  });
}
