// How a grader or a reflection is shown a change: every file's name, as much diff as fits, and files that hold the rest.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { renderSkill } from "../config/skills.ts";
import { fenced } from "../platform/text.ts";
import type { ChangedFile } from "./changed-files.ts";

const MAX_DIFF_CHARS = 200_000;
const MAX_LIST_CHARS = 200_000;
/** Every file gets a small share before any gets a larger one, so a huge file cannot push a small hunk out. */
const SOURCE_SHARES = [2000, 8000, 32_000, MAX_DIFF_CHARS];
const GENERATED_SHARES = [2000, 8000];
/** A smaller share would show little but the header. */
const MIN_SHARE_CHARS = 500;
/** Claude's file tool cuts a line at 2,000 characters. */
const LONG_LINE = /([^\n]{1500})(?=[^\n])/gu;

/** Writes the whole diff of each file that is cut into `folder`, which the model must be able to read. */
export function describeDiff(changed: readonly ChangedFile[], folder: string): string {
  // When there are too many files to show, edits to old ones say more than new or removed ones.
  const rank = ({ isGenerated, status }: ChangedFile): number => (isGenerated ? 2 : "AD".includes(status) ? 1 : 0);
  const files = changed.toSorted((one, other) => rank(one) - rank(other));
  const shares = sharesOf(files);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });

  const lines: string[] = [];
  const diffs: string[] = [];
  let cut = 0;
  for (const [index, file] of files.entries()) {
    const share = shares.get(file) ?? 0;
    if (share === file.diff.length) {
      lines.push(lineOf(file));
      diffs.push(file.diff);
      continue;
    }
    cut++;
    const name = `${index + 1}.diff`;
    writeFileSync(join(folder, name), `${file.diff.replace(LONG_LINE, "$1\n\\")}\n`);
    lines.push(`${lineOf(file)} [${share > 0 ? "cut" : "not shown"}: read ${name}]`);
    const notice = `[Cut after ${share} of ${file.diff.length} characters. Read ${name}.]`;
    if (share > 0) diffs.push(`${file.diff.slice(0, share).toWellFormed()}\n${notice}`);
  }

  const list = lines.join("\n");
  const isListCut = list.length > MAX_LIST_CHARS;
  if (isListCut) writeFileSync(join(folder, "files.txt"), `${list}\n`);
  return renderSkill("diff", {
    count: files.length,
    list: fenced(isListCut ? list.slice(0, list.lastIndexOf("\n", MAX_LIST_CHARS)) : list),
    isListCut,
    cut,
    folder,
    diff: fenced(diffs.join("\n")),
  });
}

/** How many characters of each file's diff are shown. */
function sharesOf(files: readonly ChangedFile[]): Map<ChangedFile, number> {
  const shares = new Map<ChangedFile, number>();
  let left = MAX_DIFF_CHARS;
  for (const isGenerated of [false, true]) {
    const group = files.filter((file) => file.isGenerated === isGenerated);
    for (const limit of isGenerated ? GENERATED_SHARES : SOURCE_SHARES) {
      for (const file of group) {
        const given = shares.get(file) ?? 0;
        const share = Math.min(file.diff.length, limit, given + left);
        if (share < Math.min(file.diff.length, MIN_SHARE_CHARS)) continue;
        shares.set(file, share);
        left -= share - given;
      }
    }
  }
  return shares;
}

function lineOf({ status, path, renamedFrom, isGenerated }: ChangedFile): string {
  const quote = (name: string): string => (/[\p{Cc}"[]/u.test(name) ? JSON.stringify(name) : name);
  return `${status} ${renamedFrom ? `${quote(renamedFrom)} -> ` : ""}${quote(path)}${isGenerated ? " [generated]" : ""}`;
}
