import { lstatSync, statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { messageOf, OmsError } from "../../platform/errors.ts";
import { readUnicode } from "../../platform/files.ts";
import { type Fields, isFields } from "../shapes.ts";
import type { Change } from "./changes.ts";
import { say } from "./messages.ts";

/** Claude Code keeps its history of projects in the same file as its servers. */
const MAX_BYTES = 64 * 1024 * 1024;

/** A host's JSON file, edited in place so that the user's own entries keep their order and spelling. */
export class JsonFile {
  private text: string;
  private edited = false;
  value: unknown;

  constructor(
    readonly path: string,
    empty: "{}" | "[]" = "{}",
  ) {
    const text = this.read();
    this.text = text.trim() === "" ? `${empty}\n` : text;
    this.value = this.parseStrictly();
  }

  /** The object at `path`, which is empty when absent. Any other value there is refused. */
  fields(path: JSONPath): Fields {
    const value = this.at(path) ?? {};
    if (isFields(value)) return value;
    throw this.refusal(say("notObject", { key: path.join(".") || "/" }));
  }

  list(path: JSONPath): unknown[] {
    const value = this.at(path) ?? [];
    if (Array.isArray(value)) return value;
    throw this.refusal(say("notList", { key: path.join(".") || "/" }));
  }

  /** Undefined removes the key, and with it each parent that is left empty. */
  set(path: JSONPath, value: unknown): void {
    if (isDeepStrictEqual(this.at(path), value)) return;
    const parent = path.slice(0, -1);
    if (parent.length > 0 && this.at(parent) === null) this.set(parent, {});
    const indent = /^[ \t]+(?=\S)/m.exec(this.text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
    this.text = applyEdits(this.text, modify(this.text, path, value, { formattingOptions }));
    this.value = JSON.parse(this.text);
    this.edited = true;
    // The editor changes the first of two equal keys, and the host reads the last.
    if (!isDeepStrictEqual(this.at(path), value)) throw this.refusal(say("repeatedKey", { key: path.join(".") }));
    if (value === undefined && parent.length > 0 && isEmpty(this.at(parent))) this.set(parent, undefined);
  }

  /** Puts `ours` in place of the entries that `isOurs` picks. Entries that are already right stay where they are. */
  replaceEntries(path: JSONPath, isOurs: (entry: unknown) => boolean, ours: readonly unknown[]): void {
    const entries = this.list(path);
    if (isDeepStrictEqual(entries.filter(isOurs), ours)) return;
    const next = [...entries.filter((entry) => !isOurs(entry)), ...ours];
    this.set(path, next.length === 0 && path.length > 0 ? undefined : next);
  }

  changes(): Change[] {
    if (!this.edited) return [];
    const removable = isEmpty(this.value) && !lstatSync(this.path, { throwIfNoEntry: false })?.isSymbolicLink();
    return [{ path: this.path, content: removable ? null : this.text }];
  }

  at(path: JSONPath): unknown {
    const [last] = path.slice(-1);
    return last === undefined ? this.value : this.fields(path.slice(0, -1))[last];
  }

  private read(): string {
    try {
      const stats = statSync(this.path, { throwIfNoEntry: false });
      if (!stats) return "";
      if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error(say("notSmallFile"));
      return readUnicode(this.path);
    } catch (error) {
      throw this.refusal(messageOf(error));
    }
  }

  /** Snow takes a file with a comment or a trailing comma for an empty one, so to accept it would install nothing. */
  private parseStrictly(): unknown {
    try {
      return JSON.parse(this.text);
    } catch (error) {
      const errors: ParseError[] = [];
      parse(this.text, errors, { disallowComments: true });
      const [first] = errors;
      if (!first) throw this.refusal(messageOf(error));
      const line = this.text.slice(0, first.offset).split(/\r\n?|\n/).length;
      throw this.refusal(say("badLine", { line, cause: printParseErrorCode(first.error) }));
    }
  }

  private refusal(cause: string): OmsError {
    return new OmsError(say("cannotParse", { path: this.path, cause }), say("cannotParseFix"));
  }
}

function isEmpty(value: unknown): boolean {
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}
