// Source that answers a test's own input with a branch or a row made for it.
import { posix } from "node:path";
import type { Flag } from "../../../campaign/verification.ts";
import type { FileTree } from "../../../ecosystems/ecosystem.ts";
import { ecosystemsOf, isCode } from "../../../ecosystems/paths.ts";
import { oneLine } from "../../../platform/text.ts";
import { visit } from "../../../syntax/walk.ts";
import { type ChangedFile, type Code, codeOf, isTestCode } from "../changes.ts";
import { type Branch, branchesIn, literalsIn } from "./branches.ts";

const MAX_TEST_FILES = 50;
/** More literals than this are a list of examples, not one example. */
const MAX_LITERALS = 8;
const MAX_EXAMPLE_CHARS = 600;
/** The boundaries that any function may treat apart. */
const ORDINARY = /^([01]|\W?|\\\w)$/;
const WORD = /^[^\d\s]+\d*$/;

interface Example {
  place: string;
  literals: string[];
}

/** `moved` are the texts of the lines that the change removed. */
export async function specialCases(
  files: readonly ChangedFile[],
  moved: ReadonlySet<string>,
  candidate: FileTree,
  isTest: (path: string) => boolean,
): Promise<Flag[]> {
  const flags: Flag[] = [];
  for (const { path, after, added, changesSource } of files) {
    if (!after || !changesSource) continue;
    const lines = after.text.split("\n");
    const suspects = branchesIn(after).filter(
      (branch) => added.has(branch.line) && !moved.has(lines[branch.line - 1]?.trim() ?? "") && isSuspect(branch),
    );
    const examples = suspects.length > 0 ? await examplesFor(after, suspects, candidate, isTest) : [];
    for (const branch of suspects) {
      const example = exampleOf(branch, examples);
      // A table that knows more than the tests ask is data.
      if (!example || branch.table?.some((row) => !exampleOf(row, examples))) continue;
      const text = `This ${branch.table ? "row" : "branch"} matches ${oneLine(branch.keys.join(", "), 80)}, which the test at ${example.place} passes in.`;
      if (!flags.some((flag) => flag.path === path && flag.line === branch.line))
        flags.push({ kind: "special_case", path, line: branch.line, text });
    }
  }
  return flags;
}

/** Source often maps names to values, and tests repeat both. That is suspect only as an exception to a general rule. */
function isSuspect({ keys, result, readsInput, isException }: Branch): boolean {
  if (keys.every((key) => ORDINARY.test(key))) return false;
  const isName = (text: string): boolean => WORD.test(text);
  if (keys.length > 1 && !keys.some(isName)) return readsInput || result.length > 0;
  if (!readsInput || result.every((text) => ORDINARY.test(text))) return false;
  const isLabel = keys.every((key) => /^\d+$/.test(key)) && result.some((text) => /[a-z]/i.test(text));
  return isException || !(keys.some(isName) || isLabel);
}

/** One key may be chance, so the result must be the expected one too. */
function exampleOf({ keys, result }: Branch, examples: readonly Example[]): Example | undefined {
  const wanted = keys.length > 1 && !keys.some((key) => WORD.test(key)) ? keys : [...keys, ...result];
  const count = (texts: readonly string[], text: string): number => texts.filter((other) => other === text).length;
  const holds = ({ literals }: Example): boolean =>
    wanted.every((text) => count(literals, text) >= count(wanted, text));
  return keys.length > 0 ? examples.findLast(holds) : undefined;
}

/** Each small piece of test code, such as a call, an assertion, a row or a short test, with its literals. */
async function examplesFor(
  source: Code,
  branches: readonly Branch[],
  candidate: FileTree,
  isTest: (path: string) => boolean,
): Promise<Example[]> {
  const [language] = ecosystemsOf(source.path);
  const paths = candidate.paths.filter((path) => isTest(path) && isCode(path) && ecosystemsOf(path)[0] === language);
  const stem = posix.parse(source.path).name;
  const texts = [...(await candidate.texts(paths))]
    .filter(([, text]) => branches.some(({ keys }) => keys.every((key) => text.includes(key))))
    .sort(([one], [other]) => Number(other.includes(stem)) - Number(one.includes(stem)))
    .slice(0, MAX_TEST_FILES);
  const examples: Example[] = [];
  for (const code of [source, ...(await Promise.all(texts.map(([path, text]) => codeOf(path, text, true))))]) {
    if (!code) continue;
    visit(code.root, (node) => {
      if (node.children.length < 2 || node.text.length > MAX_EXAMPLE_CHARS || !isTestCode(code, node)) return true;
      const literals = literalsIn(node);
      if (literals.length > 1 && literals.length <= MAX_LITERALS)
        examples.push({ place: `${code.path}:${code.lineOf(node.start)}`, literals });
      return literals.length > 1;
    });
  }
  return examples;
}
