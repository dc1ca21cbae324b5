// The notes that the operator has marked on a result and not yet sent. They are a file, so that they outlast a kill.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Note } from "../campaign/ticket/notes.ts";
import { sha256 } from "../platform/digest.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { parseJson } from "../platform/text.ts";
import type { Repository } from "../workspace/repository.ts";

export class DraftNotes {
  private readonly file: string;
  all: Note[];

  constructor({ home }: Pick<Repository, "home">, branch: string) {
    this.file = join(home, "draft-notes", `${sha256(branch)}.json`);
    const stored = parseJson(readIfPresent(this.file) ?? "");
    this.all = Array.isArray(stored) ? stored : [];
  }

  at({ place, line }: Omit<Note, "text">): Note | undefined {
    return this.all.find((note) => note.place === place && note.line === line);
  }

  /** A note takes the place of the one that was on its line. One with no text removes it. */
  put(note: Note): void {
    const old = this.at(note);
    this.all = [...this.all.filter((one) => one !== old), ...(note.text ? [note] : [])];
    writeAtomic(this.file, JSON.stringify(this.all));
  }

  clear(): void {
    rmSync(this.file, { force: true });
    this.all = [];
  }
}
