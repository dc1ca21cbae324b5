// Claude expands `@file` in a prompt, so text that others wrote cannot go there. It does not expand what such a file holds.
// The first prompt therefore names files with the assignment, and the model has them in its first request.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import type { Conversation } from "../engine.ts";
import { pagesOf } from "../tools.ts";

/** Claude may read this folder, and cannot write to it. */
export const assignmentFolder = (controlFolder: string): string => join(controlFolder, "assignment");

export function openingWith(assignment: string, { opening, controlFolder }: Conversation, cwd: string): string {
  const parent = assignmentFolder(controlFolder);
  rmSync(parent, { recursive: true, force: true });
  mkdirSync(parent);
  // A resumed Claude leaves out a file that it has read before, so each launch has new names.
  const folder = mkdtempSync(`${parent}/`);
  const mentions = pagesOf(assignment).map((page, index) => {
    const file = join(folder, `page-${index + 1}.md`);
    writeFileSync(file, page);
    // A relative path has only names that OMS chose. A space or a "#" in HOME would end the mention early.
    return `@${relative(cwd, file)}`;
  });
  return `${opening}\n\n${mentions.join(" ")}`;
}
