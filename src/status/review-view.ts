// The board's view in which the operator marks lines of a result's diff, and sends the notes as one batch.
import type { Key } from "node:readline";
import { latestResults } from "../campaign/goal/history.ts";
import type { Note } from "../campaign/ticket/notes.ts";
import { messageOf } from "../platform/errors.ts";
import { clip, plural, printable } from "../platform/text.ts";
import { Git } from "../workspace/git.ts";
import { hardWrapped, type Line, paint, type Screen } from "./board.ts";
import { type DiffLine, readDiff } from "./diff-lines.ts";
import { DraftNotes } from "./draft-notes.ts";
import { stepOf } from "./pager.ts";
import type { StatusReader } from "./read.ts";
import { diffSections } from "./story.ts";

const MAX_NOTE_CHARS = 4000;
/** A long line or note is cut to this many rows. */
const MAX_ROWS = 4;
const STYLES = { file: "bold", header: "dim", added: "good", removed: "bad", same: "plain" } as const;

export type SendNotes = (branch: string, notes: Note[]) => Promise<void>;

/** A line on the screen, and what a note on it is about. */
type Row = Omit<DiffLine, "path"> & { about: Omit<Note, "text"> };

/** A note on a file's header is about the whole file. */
function aboutOf({ text, kind, path, number }: DiffLine): Row["about"] {
  if (number === null) return { place: path };
  return { place: `${path}:${number}${kind === "removed" ? " (removed)" : ""}`, line: clip(text, 300) };
}

/** A note whose line has changed since it was written comes first, where it can still be read or removed. */
function rowsFor(diff: string, drafts: DraftNotes): Row[] {
  const rows = diff ? readDiff(diff).map((line) => ({ ...line, about: aboutOf(line) })) : [];
  const placed = new Set(rows.map(({ about }) => drafts.at(about)));
  const stray = drafts.all
    .filter((note) => !placed.has(note))
    .map(
      ({ text, ...about }): Row => ({
        text: `${about.place}, which has changed since`,
        kind: "file",
        number: null,
        about,
      }),
    );
  return [...stray, ...rows];
}

export class ReviewView {
  readonly name = "review";
  private result: { branch: string; lines: Row[]; drafts: DraftNotes } | null = null;
  private message = "Reading…";
  private cursor = 0;
  private top = 0;
  private pageLines = 1;
  /** The note that is being typed. */
  private typed: string | null = null;
  private isPasting = false;
  private isConfirming = false;

  constructor(
    private readonly reader: Pick<StatusReader, "state" | "repository">,
    private readonly send: SendNotes,
  ) {}

  /** While this is so, every key is the view's. */
  get isTakingText(): boolean {
    return this.typed !== null || this.isPasting || this.isConfirming;
  }

  /** Shows the newest result, or the one before the one that is shown. */
  async next(): Promise<void> {
    const { repository } = this.reader;
    const results = latestResults(this.reader.state());
    const result = results[(results.findIndex(({ branch }) => branch === this.result?.branch) + 1) % results.length];
    this.message = result ? "" : "No goal has left a result yet.";
    if (!result) return;
    const { base, branch } = result;
    const git = new Git(repository.commonDir);
    const tip = await git.optional(["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`]);
    const [diff] = tip ? await diffSections(git, base, tip) : [];
    const drafts = new DraftNotes(repository, branch);
    const lines = rowsFor(printable(diff?.text ?? "").trimEnd(), drafts);
    if (!diff) this.message = tip ? "It changes nothing." : "That branch no longer exists.";
    this.result = { branch, lines, drafts };
    this.cursor = this.top = 0;
  }

  /** True once the notes have been sent. */
  async press(key: Key): Promise<boolean> {
    const { name = "" } = key;
    if (name === "paste-start" || name === "paste-end") this.isPasting = name === "paste-start";
    else if (this.typed !== null) this.type(this.typed, key);
    else if (this.isConfirming) return this.confirm(name === "y" && !this.isPasting);
    else if (!this.isPasting) await this.command(name);
    return false;
  }

  private async command(name: string): Promise<void> {
    if (name === "tab") return this.next();
    if (!this.result) return;
    const { lines, drafts } = this.result;
    const line = lines[this.cursor];
    this.message = "";
    this.cursor = Math.max(0, Math.min(this.cursor + (stepOf(name, this.pageLines) ?? 0), lines.length - 1));
    if (name === "return" && line) this.typed = drafts.at(line.about)?.text ?? "";
    if (name === "s" && drafts.all.length === 0) this.message = "There is no note to send yet.";
    else if (name === "s") this.isConfirming = true;
  }

  private type(typed: string, { name, sequence = "", ctrl, meta }: Key): void {
    const line = this.result?.lines[this.cursor];
    const isBreak = name === "return" || name === "enter";
    if (isBreak && !this.isPasting) {
      if (line) this.result?.drafts.put({ ...line.about, text: typed.trim() });
      this.typed = null;
    } else if (name === "escape" || (ctrl && name === "c")) this.typed = null;
    else if (name === "backspace") this.typed = [...typed].slice(0, -1).join("");
    else if (ctrl && name === "u") this.typed = "";
    else if (!ctrl && !meta && typed.length < MAX_NOTE_CHARS) this.typed += isBreak ? "\n" : printable(sequence);
  }

  private async confirm(agreed: boolean): Promise<boolean> {
    this.isConfirming = false;
    if (!agreed || !this.result) return false;
    const { branch, drafts } = this.result;
    try {
      await this.send(branch, drafts.all);
    } catch (error) {
      this.message = `Not sent: ${messageOf(error)}`;
      return false;
    }
    drafts.clear();
    return true;
  }

  draw(screen: Screen): string[] {
    const wrapped = (text: string, style: Line[1]): Line[] =>
      hardWrapped(text.slice(0, 2 * MAX_NOTE_CHARS).replaceAll("\t", "    "), screen.columns).map((row) => [
        row,
        style,
      ]);
    const { branch = "Review", lines = [], drafts } = this.result ?? {};
    const notes = plural(drafts?.all.length ?? 0, "note");
    const footer = this.footer(notes).flatMap(([text, style]) => wrapped(text, style).slice(-MAX_ROWS));
    const room = Math.max(1, screen.rows - 1 - footer.length);
    const rowsAt = (index: number): Line[] => {
      const line = lines[index];
      if (!line) return [];
      const note = line.kind !== "header" && drafts?.at(line.about);
      const text = `${index === this.cursor ? ">" : " "}${String(line.number ?? "").padStart(5)} ${line.text}`;
      return [
        ...wrapped(text, index === this.cursor ? "urgent" : STYLES[line.kind]).slice(0, MAX_ROWS),
        ...(note ? wrapped(`       Note: ${note.text}`, "urgent").slice(0, MAX_ROWS) : []),
      ];
    };
    const rowsOf = (from: number, count: number): Line[] =>
      Array.from({ length: count }, (_, offset) => rowsAt(from + offset)).flat();
    this.top = Math.max(Math.min(this.top, this.cursor), this.cursor - room + 1);
    while (this.top < this.cursor && rowsOf(this.top, this.cursor - this.top + 1).length > room) this.top++;
    this.pageLines = room;
    const shown = rowsOf(this.top, room);
    const body = Array.from({ length: room }, (_, row): Line => shown[row] ?? ["", "plain"]);
    return paint([[`${branch}: ${notes}`, "bold"], ...body, ...footer], screen);
  }

  private footer(notes: string): Line[] {
    if (this.isConfirming) return [[`Send ${notes} to the worker? y sends, and any other key goes back.`, "urgent"]];
    const isFull = (this.typed?.length ?? 0) >= MAX_NOTE_CHARS;
    const editing = isFull ? `A note holds ${MAX_NOTE_CHARS} characters.` : "An empty note is removed.";
    if (this.typed !== null)
      return [
        [`Note: ${this.typed}_`, "urgent"],
        [`Enter keep  Esc cancel  Ctrl-u clear  ${editing}`, "dim"],
      ];
    const keys: Line = ["Enter note on this line  s send all  Tab earlier result  ↑ ↓ PgUp PgDn move  q back", "dim"];
    return this.message ? [[this.message, "urgent"], keys] : [keys];
  }
}
