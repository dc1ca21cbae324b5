// The HTML evidence pages. They have no script and load nothing.
import { readFileSync } from "node:fs";
import Mustache from "mustache";
import { packagePath } from "../platform/package.ts";
import { printable } from "../platform/text.ts";
import type { Section } from "./story.ts";

const DIFF_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

export function renderPage(body: "campaign" | "verify", view: object): string {
  const template = (name: string): string => readFileSync(packagePath("config", "report", `${name}.mustache`), "utf8");
  return Mustache.render(template("page"), view, (name) => template(name === "body" ? body : name));
}

export function sectionView({ title, text, bulk }: Section): object {
  const clean = printable(text);
  const lines =
    bulk?.kind === "diff" ? clean.split("\n").map((line) => ({ line, kind: DIFF_CLASSES[line[0] ?? ""] ?? "" })) : [];
  return { title, text: clean, lines, folded: bulk !== undefined, open: bulk?.kind === "diff" && lines.length < 200 };
}
