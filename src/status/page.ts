// The HTML evidence pages. They have no script and load nothing.
import { readFileSync } from "node:fs";
import Mustache from "mustache";
import type { Proof } from "../campaign/verification.ts";
import { packagePath } from "../platform/package.ts";
import { printable } from "../platform/text.ts";
import { readDiff } from "./diff-lines.ts";
import type { Section } from "./story.ts";

const DIFF_CLASSES = { file: "file", header: "hunk", added: "added", removed: "removed", same: "" };

export function renderPage(body: "campaign" | "verify", view: object): string {
  const template = (name: string): string => readFileSync(packagePath("config", "report", `${name}.mustache`), "utf8");
  const escapeValue = (value: unknown): string => Mustache.escape(printable(String(value)));
  return Mustache.render(template("page"), view, (name) => template(name === "body" ? body : name), {
    escape: escapeValue,
  });
}

export function sectionView({ title, text, bulk, proof, fixed = false }: Section): object {
  const clean = printable(text);
  const lines = bulk?.kind === "diff" ? diffLines(clean, proof) : [];
  return {
    title,
    text: clean,
    lines,
    fixed,
    folded: bulk !== undefined,
    open: bulk?.kind === "diff" && lines.length < 200,
  };
}

/** Each line of a diff, with what the proof says about it. */
function diffLines(diff: string, proof?: Proof): { line: string; kind: string; notes: string[] }[] {
  const marks = [...(proof?.flags ?? []), ...(proof?.unnoticed.map((line) => ({ ...line, text: line.tried })) ?? [])];
  return readDiff(diff).map(({ text: line, kind, path, number }) => {
    const notes = marks
      .filter((mark) => kind !== "removed" && mark.path === path && mark.line === number)
      .map(({ text }) => printable(text));
    return { line, kind: notes.length > 0 ? "marked" : DIFF_CLASSES[kind], notes };
  });
}
