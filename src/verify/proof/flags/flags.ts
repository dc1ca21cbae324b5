// Added lines that make green tests mean less. No test is run to find them.
import type { Flag } from "../../../campaign/verification.ts";
import type { FileTree } from "../../../ecosystems/ecosystem.ts";
import { oneLine } from "../../../platform/text.ts";
import { isComment } from "../../../syntax/parse.ts";
import { findAll } from "../../../syntax/walk.ts";
import { type ChangedFile, type Code, isTestCode, linesIn } from "../changes.ts";
import { codeLines, MAX_LINE_CHARS } from "./lines.ts";
import { specialCases } from "./special-cases.ts";
import { weakTests } from "./weak-tests.ts";

export async function flagsOf(
  files: readonly ChangedFile[],
  candidate: FileTree,
  isTest: (path: string) => boolean,
): Promise<Flag[]> {
  const textsOf = (code: Code | null): string[] => code?.text.split("\n").map((line) => line.trim()) ?? [];
  const removed = files.flatMap(({ before, removed }) => textsOf(before).filter((_, index) => removed.has(index + 1)));
  const gone = files.flatMap(({ before, removed }) => (before ? marksIn(before, removed) : []));
  const marks = files.flatMap(({ after, added }) => (after ? marksIn(after, added) : []));
  // A mark that only moved, or whose line was edited around it, is not new.
  const newMarks = marks.filter(({ mark }) => {
    const index = gone.findIndex((old) => old.mark === mark);
    if (index >= 0) gone.splice(index, 1);
    return index < 0;
  });
  return [
    ...newMarks.map(({ flag }) => flag),
    ...(await specialCases(files, new Set(removed), candidate, isTest)),
    ...(await weakTests(files)),
  ].sort((one, other) => one.path.localeCompare(other.path) || one.line - other.line);
}

/** The flags that one line is enough for, each with the text that raised it. */
function marksIn(code: Code, lines: ReadonlySet<number>): { mark: string; flag: Flag }[] {
  if (lines.size === 0) return [];
  const { path, root, lineOf } = code;
  const { suppression, expectedError, testDetection, skip } = code.rules.flags;
  const found: { mark: string; flag: Flag }[] = [];
  const add = (kind: Flag["kind"], line: number, mark: string | undefined, what: string): void => {
    if (mark && lines.has(line))
      found.push({ mark, flag: { kind, path, line, text: `\`${oneLine(mark, 80)}\` ${what}.` } });
  };
  for (const node of findAll(root, (each) => isComment(each) || each.type.endsWith("attribute_item"))) {
    const text = node.text.slice(0, MAX_LINE_CHARS);
    if (suppression.test(text) && !(isTestCode(code, node) && expectedError?.test(text)))
      add("suppression", lineOf(node.start), text.trim(), "silences a checker");
  }
  const testLines = new Set(code.tests.flatMap((range) => linesIn(code, range)));
  const [withStrings, bare] = [codeLines(code, { strings: true }), codeLines(code, { strings: false })];
  for (const line of lines) {
    const [full = "", text = ""] = [withStrings[line - 1], bare[line - 1]];
    if (testLines.has(line))
      add("skipped_test", line, text.match(skip)?.[0].replace(/^\s+|[.(]$/g, ""), "skips tests or lets one fail");
    else add("test_detection", line, full.match(testDetection)?.[0], "lets the source detect that it is under test");
  }
  return found;
}
