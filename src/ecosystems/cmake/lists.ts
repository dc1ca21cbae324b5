// Every new source file or test changes a CMakeLists.txt. That is free, and any other change to one is sealed.
import type { Compare } from "../sealed-parts.ts";

export const LIST = /(^|\/)CMakeLists\.txt$|\.cmake$/;

const TOKEN = /#\[(=*)\[[\s\S]*?\]\1\]|#.*|\[(=*)\[[\s\S]*?\]\2\]|"(?:\\[\s\S]|[^"\\])*"|[()]|(?:\\.|[^\s()#"\\])+/g;
export const SOURCE_FILE = /^"?[\w${}./-]+\.(c|cc|cpp|cxx|h|hh|hpp|hxx)"?$/;
const ADDITION = /^(add_(executable|library|test|subdirectory)|target_(sources|link_libraries)|\w+_discover_tests)$/;
const ABOUT_TESTS = /test|spec/i;

interface Statement {
  /** The command, in lower case, and then its arguments. */
  words: string[];
  start: number;
  end: number;
}

function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const current = statements.at(-1);
    if (token.startsWith("#")) continue;
    if (token === ")") depth--;
    if (depth > 0) current?.words.push(token);
    else if (token === ")" && current) current.end = index + 1;
    else if (token !== "(") statements.push({ words: [token.toLowerCase()], start: index, end: text.length });
    if (token === "(") depth++;
  }
  return statements;
}

const show = (words: readonly string[]): string => `${words[0]}(${words.slice(1).join(" ")})`;
const isTestSource = (word: string): boolean => SOURCE_FILE.test(word) && ABOUT_TESTS.test(word);
const shapeOf = ({ words }: Statement): string => show(words.filter((word) => !SOURCE_FILE.test(word)));

/** Pairs each old statement with the next new one that differs only in its sources, and has lost no test. */
function align(
  before: string,
  after: string,
): { kept: Map<Statement, Statement>; lost: Statement[]; all: Statement[] } {
  const all = statementsOf(after);
  const shapes = all.map(shapeOf);
  const kept = new Map<Statement, Statement>();
  let next = 0;
  const lost = statementsOf(before).filter((old) => {
    const index = shapes.indexOf(shapeOf(old), next);
    const current = all[index];
    if (!current || old.words.some((word) => isTestSource(word) && !current.words.includes(word))) return true;
    kept.set(current, old);
    next = index + 1;
    return false;
  });
  return { kept, lost, all };
}

function sealedLines(before: string, after: string): string[] {
  const { kept, lost, all } = align(before, after);
  const added = all.filter((statement) => !kept.has(statement));
  if (lost.length === 0 && added.every(({ words }) => ADDITION.test(words[0] ?? ""))) return [];
  return [...lost.map(({ words }) => `-${show(words)}`), ...added.map(({ words }) => `+${show(words)}`)];
}

/** Any set-up may run CMake: pip and npm do, for a project with native code. */
export const compareLists: Compare = ({ before, after }, { hasSetup }) => {
  const lines = sealedLines(before, after);
  return lines.length > 0 ? [{ lines, install: hasSetup }] : [];
};

/** The sealed run has no new test file, so its lists may name none. */
export function withoutNewTests(path: string, before: string, after: string): string | null {
  if (!LIST.test(path) || sealedLines(before, after).length > 0) return null;
  const { kept, all } = align(before, after);
  const inTests = ABOUT_TESTS.test(path);
  const dropped = new Set<string>();
  const edits = all.flatMap((statement) => {
    const { words } = statement;
    const old = kept.get(statement)?.words;
    if (old) {
      const isNewTest = (word: string): boolean =>
        !old.includes(word) && (isTestSource(word) || (inTests && !word.includes("/")));
      return words.some(isNewTest) ? [{ ...statement, text: show(words.filter((word) => !isNewTest(word))) }] : [];
    }
    if (!inTests && !words.some((word) => ABOUT_TESTS.test(word) || dropped.has(word))) return [];
    if (/^add_(executable|library)$/.test(words[0] ?? "")) dropped.add(words[1] ?? "");
    return [{ ...statement, text: "" }];
  });
  if (edits.length === 0) return null;
  return edits.reduceRight((whole, { start, end, text }) => whole.slice(0, start) + text + whole.slice(end), after);
}
