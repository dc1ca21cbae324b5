import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll, isString, partsOf } from "../../syntax/walk.ts";
import type { ProofRules, TestCase } from "../proof.ts";
import { mutation } from "./mutation.ts";
import { warm } from "./warm.ts";

/** One variable holds at most 128 KiB on Linux. */
const MAX_WANTED_FILES = 500;
const DEFINES_TEST = /^(t\.)?[xf]?(it|test|specify)(\.(only|skip|concurrent|serial|each|for|skipIf|runIf)\b.*)?$/s;

function testsIn(root: SyntaxNode): TestCase[] {
  const isTest = (node: SyntaxNode): boolean =>
    node.type === "call_expression" && DEFINES_TEST.test(childOf(node, "function")?.text ?? "");
  return findAll(root, isTest).flatMap((call) => {
    const [title, ...rest] = partsOf(childOf(call, "arguments"));
    const hasBody = rest.some(({ type }) => /function/.test(type));
    return title && isString(title) && hasBody
      ? [{ title: title.text.slice(1, -1), start: call.start, end: call.end }]
      : [];
  });
}

export const proof: ProofRules = {
  mutation,
  warm,
  flags: {
    testsIn,
    suppression:
      /^\W*(@ts-(ignore|nocheck|expect-error)|(eslint|oxlint)-disable|eslint .*: *["']?(off|0)\b|tslint:disable|biome-ignore|deno-lint-ignore|(istanbul|c8|v8) ignore|node:coverage (ignore|disable)|\$FlowFixMe|@noflow)/,
    expectedError: /@ts-(expect-error|ignore)/,
    testDetection:
      /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST(_\w+)?|__vitest_\w+)\b|\b(NODE_ENV|MODE)\W{0,3}[!=]==? *["'`]test|["']test["'] *[!=]==? *[\w.]*NODE_ENV|\btypeof +(global(This)?\.)?(jest|vi|describe|it|expect)\b *[!=]==? *["'](undefined|function)|\bglobal(This)?\.(jest|describe|it|expect)\b|(\b(argv|execArgv|stack)\b|npm_lifecycle_event).*(["'`/](--|\\?\.)?(test|spec)\b[.\\"'`/].*\)|\b(jest|mocha|vitest)\b)/,
    skip: /\b(it|test|describe|suite|context|t|ctx|this)(\.\w+)?\.(skip|skipIf|todo|only|fixme)\b[.(]|^\s*(x(it|test|describe)|f(it|describe))\(|\b(it|test|describe|suite)\(.*\{.*\b(skip|todo): *(?!false)/,
    assertion:
      /assert|expect|\bshould\b|\bthrow\b|\b(done|reject|fail)\b|\b(t|tt|st|tap)\.(?!(end|skip|todo|diagnostic|log|pass)\b)\w|\(t[,)](?! *(=>|\{))|\b(ok|is|\w*[eE]qual|throws|rejects|match|snapshot)\(|\b(get|find)(All)?By|\bsatisfies\b/i,
    looseAssertion:
      /\b(assert(\.ok)?|t\.(ok|truthy))\((?!.*==)|\.(toBeDefined|toBeTruthy|toBeInstanceOf|toBeTypeOf|toBe(Greater|Less)Than\w*|toBeCloseTo|toContain|not\.to\w+|not(Strict|Deep)*Equal|doesNotThrow)\(|\.toThrow\(\)|\.to\.(exist|be\.ok)|expect\.any|\(typeof /,
    emptyAssertion:
      /\bassert(\.ok)?\((true|1)\)|\bexpect\(([\w.]+)\)\.to(Be|Equal|StrictEqual)\(\3\)|\bexpect\(true\)\.toBeTruthy\(\)|\bassert\.\w*[eE]qual\(([\w.]+), *\5\)/,
  },
  // config/verify/narrow.cjs reads this in whichever Node process turns out to be a runner or a linter.
  narrow: ({ work, wanted, unwanted, bail }) => {
    const absolute = (files: readonly string[]): string[] => [...new Set(files)].map((file) => `${work}/${file}`);
    const files = absolute(unwanted.length > 0 ? wanted.map(({ file }) => file) : []);
    return { env: { OMS_NARROW: JSON.stringify({ wanted: files.length > MAX_WANTED_FILES ? [] : files, bail }) } };
  },
};
