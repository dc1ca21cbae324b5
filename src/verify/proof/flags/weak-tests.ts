// New tests that assert nothing, and old ones that assert less than they did.
import type { Flag } from "../../../campaign/verification.ts";
import { oneLine } from "../../../platform/text.ts";
import { childOf } from "../../../syntax/parse.ts";
import { findAll } from "../../../syntax/walk.ts";
import { readerOf } from "../../imports.ts";
import { type ChangedFile, type Code, linesIn } from "../changes.ts";
import { codeLines } from "./lines.ts";

/** Such a test is meant to pass by not crashing. */
const SMOKE_TEST =
  /(not?|n't|without|never).?(\w+.)?(throw|crash|panic|raise|fail|error|hang)|(^|[\W_])(smoke|compiles?|race|types?|imports?)($|[\W_])/i;
const CHECKING_NAME = /^_?(check|verify|ensure|validate|test(?!ing)|run|compare|must|round_?trip)/i;
const HELPER_MODULE = /^(?!.*\b(src|lib)\/).*(helper|util|support|common|conftest|shared)/i;

interface Assertions {
  title: string;
  lines: number[];
  /** Its lines that assert, and how many of them are loose. */
  asserting: number[];
  loose: number;
}

const exact = ({ asserting, loose }: Assertions): number => asserting.length - loose;
const total = (tests: readonly Assertions[]): number => tests.reduce((sum, test) => sum + exact(test), 0);

export async function weakTests(files: readonly ChangedFile[]): Promise<Flag[]> {
  const read = await Promise.all(
    files.map(async (file) => ({
      ...file,
      old: await assertionsIn(file.before),
      current: await assertionsIn(file.after),
    })),
  );
  const [allOld, allCurrent] = [read.flatMap(({ old }) => old), read.flatMap(({ current }) => current)];
  const [oldTitles, titles] = [allOld, allCurrent].map((tests) => new Set(tests.map(({ title }) => title)));
  // Assertions that moved to another test, or tests that were renamed, leave the sum as it was.
  const hasShrunk = total(allCurrent) < total(allOld);
  return read.flatMap(({ path, after, old, current, added, removed }) => {
    const flags: Flag[] = [];
    const add = (kind: Flag["kind"], line: number | undefined, { title }: Assertions, what: string): number =>
      flags.push({ kind, path, line: line ?? 1, text: `The test "${oneLine(title, 100)}" ${what}.` });
    for (const test of current) {
      const namesakes = (tests: readonly Assertions[]): Assertions[] =>
        tests.filter(({ title }) => title === test.title);
      const was =
        namesakes(old).length === namesakes(current).length
          ? namesakes(old)[namesakes(current).indexOf(test)]
          : undefined;
      const changed = test.lines.filter((line) => added.has(line));
      const isNew =
        !oldTitles?.has(test.title) && changed[0] === test.lines[0] && changed.length * 2 > test.lines.length;
      if (isNew && test.asserting.length === 0 && !SMOKE_TEST.test(test.title))
        add("no_assertion", test.lines[0], test, "asserts nothing");
      if (!was || exact(test) >= exact(was)) continue;
      const isCut = test.asserting.length === 0 || (hasShrunk && !test.asserting.some((line) => added.has(line)));
      if (test.loose > was.loose)
        add("weakened_test", changed[0] ?? test.lines[0], test, "has a looser assertion than it had");
      else if (isCut) add("weakened_test", changed[0] ?? test.lines[0], test, "has lost an assertion");
    }
    // A test may now be defined through a wrapper of the project's own.
    const isGone = (title: string): boolean =>
      !titles?.has(title) && ![`"${title}"`, `'${title}'`].some((quoted) => after?.text.includes(quoted));
    const lost = old.find(({ title, lines }) => isGone(title) && removed.has(lines[0] ?? 0));
    if (lost && hasShrunk && allCurrent.length < allOld.length)
      add("weakened_test", Math.min(lost.lines[0] ?? 1, current.at(-1)?.lines.at(-1) ?? 1), lost, "was removed");
    return flags;
  });
}

async function assertionsIn(code: Code | null): Promise<Assertions[]> {
  if (!code?.tests.length) return [];
  const { testsIn, assertion, looseAssertion, emptyAssertion } = code.rules.flags;
  const lines = codeLines(code, { strings: false }).map((line) => line.replace(emptyAssertion, ""));
  const tests = testsIn(code.root);
  const helpers = await helpersIn(code, (line) => assertion.test(lines[line - 1] ?? ""));
  return tests.map((test) => {
    const own = linesIn(code, test);
    // The first call, or the definition, is the test itself.
    const textOf = (line: number): string =>
      (lines[line - 1] ?? "").replace(/^\s*(t\.)?(test|it)\b[.\w]*\(|\b(def|fn|func) \w+/, "");
    const callsHelper = (text: string): boolean =>
      [...text.matchAll(/(?<![.\w])(\w+)[.(!]/g)].some(
        ([, name = ""]) => helpers.has(name) || CHECKING_NAME.test(name),
      );
    const asserting = own.filter((line) => assertion.test(textOf(line)) || callsHelper(textOf(line)));
    return {
      title: test.title,
      lines: own,
      asserting,
      loose: own.filter((line) => looseAssertion.test(textOf(line))).length,
    };
  });
}

/** The names that a test may assert through: the file's own functions that assert, and what it takes from a helper. */
async function helpersIn(code: Code, asserts: (line: number) => boolean): Promise<Set<string>> {
  const own = findAll(code.root, (node) => /^(function_\w+|variable_declarator)$/.test(node.type))
    .filter((node) => /function/.test((childOf(node, "value") ?? node).type) && linesIn(code, node).some(asserts))
    .map((node) => childOf(node, "name")?.text ?? "");
  const imported = ((await readerOf(code.path)?.read(code.path, code.text)) ?? [])
    .filter(({ name }) => HELPER_MODULE.test(name ?? ""))
    .flatMap(({ statement }) => statement?.match(/\w+/g) ?? []);
  return new Set([...own, ...imported]);
}
