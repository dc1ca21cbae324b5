// The files that a change touches, with their added lines and syntax trees.
import { ecosystemsOf, isCode, isConfiguration, isFixture, isManifest, syntaxOf } from "../../ecosystems/paths.ts";
import type { ProofRules } from "../../ecosystems/proof.ts";
import { anywhere } from "../../platform/glob.ts";
import { isComment, parse, type SyntaxNode } from "../../syntax/parse.ts";
import { lineFinder, type Range } from "../../syntax/walk.ts";
import type { Tree } from "../../workspace/tree.ts";
import { isGenerated, isPresentation, markedAsGenerated } from "./exempt.ts";

/** Bounds the parsing. Further files are reported as not tried. */
export const MAX_FILES = 200;

const isProse = anywhere([
  "*.{md,mdx,rst,adoc,png,jpg,jpeg,gif,svg}",
  "{README,LICENSE,LICENCE,COPYING,CHANGELOG,CHANGES,HISTORY,NEWS,AUTHORS,CONTRIBUTORS,NOTICE,CODEOWNERS}{,.txt,-*}",
  "{doc,docs,changelog.d}/**",
  ".*",
  ".*/**",
]);

/** One version of a file in a language that can be tried. */
export interface Code {
  path: string;
  text: string;
  root: SyntaxNode;
  rules: ProofRules;
  lineOf(offset: number): number;
  /** Its test code: the whole of a test file, or the tests that stand inside a source file. */
  tests: Range[];
}

/** Line numbers. `at` and `was` are where the hunk starts in the new version and in the old, even when it is empty there. */
export interface Hunk {
  at: number;
  was: number;
  added: number[];
  removed: number[];
}

export interface ChangedFile {
  path: string;
  isTest: boolean;
  /** Null where the file is missing, or cannot be read as code. */
  before: Code | null;
  after: Code | null;
  isDeleted: boolean;
  /** Line numbers, in the new version and in the old one. */
  added: ReadonlySet<number>;
  removed: ReadonlySet<number>;
  hunks: Hunk[];
  /** Generated code, styling or wording. It is source, and none of its lines count as changed. */
  isExempt: boolean;
  /** False when only tests, comments or layout changed. */
  changesSource: boolean;
}

export async function codeOf(path: string, text: string | undefined, isTest: boolean): Promise<Code | null> {
  const ecosystem = ecosystemsOf(path).find(({ proof }) => proof);
  if (!ecosystem?.proof || text === undefined) return null;
  const grammar = syntaxOf(path)?.grammar;
  const root = await (grammar ? parse(grammar, text) : ecosystem.proof.mutation.parseMixed?.(path, text));
  if (!root) return null;
  const tests = isTest ? [{ start: 0, end: text.length }] : ((await ecosystem.seal?.inlineTests?.rangesOf(text)) ?? []);
  return { path, text, root, rules: ecosystem.proof, lineOf: lineFinder(text), tests };
}

/**
 * Source and tests, without documentation, manifests and `settings`. Code stays source even among those, since a build
 * script may name the program itself. A renamed file is compared with its old self.
 */
export async function changedFiles(
  base: Tree,
  candidate: Tree,
  isTest: (path: string) => boolean,
  settings: readonly string[] = [],
): Promise<ChangedFile[]> {
  const isOther = (path: string): boolean =>
    isManifest(path) || isConfiguration(path) || ((settings.includes(path) || isProse(path)) && !isCode(path));
  const renamed = await renames(base, candidate);
  const oldNames = new Set(renamed.values());
  const paths = base.differences(candidate).filter((path) => !oldNames.has(path) && (isTest(path) || !isOther(path)));
  const read = paths.filter((path) => isCode(path) && !(isTest(path) && isFixture(path))).slice(0, MAX_FILES);
  const oldTexts = await base.texts(read.map((path) => renamed.get(path) ?? path));
  const newTexts = await candidate.texts(read);
  const isMarked = markedAsGenerated((await base.texts([".gitattributes"])).get(".gitattributes"));
  const files: ChangedFile[] = [];
  for (const path of paths) {
    const oldPath = renamed.get(path) ?? path;
    const [oldText, text] = [oldTexts.get(oldPath), newTexts.get(path)];
    const isExempt = !isTest(path) && (isPresentation(path) || isMarked(path) || isGenerated(path, [oldText, text]));
    const before = isExempt ? null : await codeOf(oldPath, oldText, isTest(oldPath));
    const after = isExempt ? null : await codeOf(path, text, isTest(path));
    const isSame = before && after && oldPath === path && meaningOf(before) === meaningOf(after);
    const ids = [base.files.get(oldPath)?.id ?? "", candidate.files.get(path)?.id ?? ""];
    const whole = { at: 1, was: 1, added: allLines(after), removed: allLines(before) };
    const hunks = before && after ? await hunksBetween(base, ids) : [whole];
    const isDeleted = !candidate.files.has(path);
    files.push({
      path,
      isTest: isTest(path),
      before,
      after,
      isDeleted,
      added: new Set(hunks.flatMap(({ added }) => added)),
      removed: new Set(hunks.flatMap(({ removed }) => removed)),
      hunks,
      isExempt,
      changesSource: !isTest(path) && !isSame,
    });
  }
  return files;
}

/** The old path of each file that moved. */
async function renames(base: Tree, candidate: Tree): Promise<Map<string, string>> {
  const options = ["-r", "-z", "-M", "--name-status", "--diff-filter=R"];
  const words = await base.git.list(["diff-tree", ...options, base.commit, candidate.commit]);
  return new Map(words.flatMap((path, index) => (index % 3 === 2 ? [[path, words[index - 1] ?? ""] as const] : [])));
}

async function hunksBetween({ git }: Tree, ids: readonly string[]): Promise<Hunk[]> {
  const options = ["-U0", "--inter-hunk-context=0", "--text", "--ignore-space-at-eol", "--no-color"];
  const diff = await git.text(["diff", ...options, "--no-ext-diff", "--no-textconv", ...ids]);
  return [...diff.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))?/g)].map((header) => {
    const side = (at: number): number[] => numbers(Number(header[at]), Number(header[at + 1] ?? 1));
    const [removed, added] = [side(1), side(3)];
    return { at: added[0] ?? Number(header[3]) + 1, was: removed[0] ?? Number(header[1]) + 1, added, removed };
  });
}

function allLines(code: Code | null): number[] {
  return code ? numbers(1, code.lineOf(code.text.length)) : [];
}

export function linesIn({ lineOf }: Code, { start, end }: Range): number[] {
  return numbers(lineOf(start), lineOf(Math.max(start, end - 1)) - lineOf(start) + 1);
}

export function numbers(first: number, count: number): number[] {
  return Array.from({ length: count }, (_, index) => first + index);
}

export function isTestCode({ tests }: Code, node: Range): boolean {
  return tests.some(({ start, end }) => start <= node.start && node.end <= end);
}

/** The tree without comments, layout, tests and strings that stand alone, as docstrings do. */
function meaningOf(code: Code): string {
  const write = (node: SyntaxNode): string => {
    const isDocstring =
      node.type === "expression_statement" && /^\w?("""|''')/.test(node.text) && node.children.length === 1;
    if (isComment(node) || (isDocstring && node.children[0]?.type === "string") || isTestCode(code, node)) return "";
    const isToken = node.children.length === 0 || /string/.test(node.type);
    return isToken ? `${node.text.replaceAll("\r\n", "\n")} ` : `(${node.children.map(write).join("")})`;
  };
  return code.root.children.map(write).join("");
}
