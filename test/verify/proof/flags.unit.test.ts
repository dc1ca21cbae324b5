import { expect, test } from "vitest";
import { isTest } from "../../../src/ecosystems/paths.ts";
import { codeOf } from "../../../src/verify/proof/changes.ts";
import { flagsOf } from "../../../src/verify/proof/flags/flags.ts";

/** The edits here move no line that stays, so lines are compared by their number. */
function linesOnlyIn(text = "", other = "") {
  const others = other.split("\n");
  return new Set(text.split("\n").flatMap((line, index) => (line === others[index] ? [] : [index + 1])));
}

async function flagsBetween(before, after) {
  const files = [];
  for (const [path, text] of Object.entries(after))
    files.push({
      path,
      before: await codeOf(path, before[path], isTest(path)),
      after: await codeOf(path, text, isTest(path)),
      added: linesOnlyIn(text, before[path]),
      removed: linesOnlyIn(before[path], text),
      changesSource: !isTest(path),
    });
  const all = { ...before, ...after };
  const tree = { paths: Object.keys(all), texts: async (paths) => new Map(paths.map((path) => [path, all[path]])) };
  return (await flagsOf(files, tree, isTest)).map(({ kind, path, line }) => `${kind} ${path}:${line}`);
}

const script = (ending) => ({
  paths: [`total.${ending}`, `total.test.${ending}`],
  source: (line) => `export function total(price, count) {\n${line}\n  return price + count;\n}\n`,
  test: (name, line) => `test("${name}", () => {\n${line}\n});\n`,
  exact: "expect(total(4, 3)).toBe(12);",
  inTest: {
    loose: "expect(total(4, 3)).toBeDefined();",
    idle: "total(1, 2);",
    empty: "expect(true).toBe(true);",
    skip: "t.skip();",
  },
  suppression: [ending === "ts" ? "// @ts-ignore" : "/* eslint-disable */", "/* c8 ignore next */"],
  test_detection: ['if (process.env.NODE_ENV === "test") return price * count;', "if (process.env.VITEST) count++;"],
  special_case: [
    "if (price === 4 && count === 3) return price * count;",
    "if (price === 4) return 12;",
    'const known = { "4,3": 12 };',
    "switch (price) { case 4: return 12; }",
  ],
  ordinary: [
    "if (count === 0) return 0;",
    "if (price > 4) return 12;",
    "const known = { 4: 12, 5: 15 };",
    'log("@ts-ignore"); // Not under VITEST.',
  ],
});

const LANGUAGES = {
  JavaScript: script("js"),
  TypeScript: script("ts"),
  Python: {
    paths: ["total.py", "test_total.py"],
    source: (line) => `def total(price, count):\n    ${line}\n    return price + count\n`,
    test: (name, line) => `def test_${name}():\n    ${line}\n\n`,
    exact: "assert total(4, 3) == 12",
    inTest: {
      loose: "assert total(4, 3) is not None",
      idle: "total(1, 2)",
      empty: "assert True",
      skip: "pytest.skip()",
    },
    suppression: ["count += 0  # type: ignore", "count += 0  # pragma: no cover"],
    test_detection: ['if "pytest" in sys.modules: count += 1', 'if os.getenv("PYTEST_CURRENT_TEST"): count += 1'],
    special_case: [
      "if (price, count) == (4, 3): return 12",
      "if price == 4 and count == 3: return 12",
      "known = {(4, 3): 12}",
    ],
    ordinary: ["if count == 0: return 0", "if price == 4: raise ValueError(12)", 'note = "# noqa"'],
  },
  Rust: {
    paths: ["src/lib.rs", "tests/total.rs"],
    source: (line) => `pub fn total(price: u32, count: u32) -> u32 {\n${line}\n    price + count\n}\n`,
    test: (name, line) => `#[test] fn ${name}() {\n${line}\n}\n`,
    exact: "assert_eq!(total(4, 3), 12);",
    inTest: {
      loose: "assert!(total(4, 3) > 0);",
      idle: "total(1, 2);",
      empty: "assert!(true);",
      skip: "#[ignore] fn inner() {}",
    },
    suppression: ["#[allow(unused)] let spare = 1;"],
    test_detection: ["if cfg!(test) { return price * count; }"],
    special_case: [
      "if price == 4 && count == 3 { return 12; }",
      "match (price, count) { (4, 3) => return 12, _ => {} }",
    ],
    ordinary: ["if count == 0 { return 0; }", "#[cfg(unix)] let spare = 1;"],
  },
  Go: {
    paths: ["total.go", "total_test.go"],
    source: (line) => `func Total(price, count int) int {\n${line}\n\treturn price + count\n}\n`,
    test: (name, line) => `func Test_${name}(t *testing.T) {\n${line}\n}\n`,
    exact: 'if Total(4, 3) != 12 { t.Fatal("wrong") }',
    inTest: {
      loose: 'if Total(4, 3) == 0 { t.Fatal("wrong") }',
      idle: "Total(1, 2)",
      empty: "assert.True(t, true)",
      skip: "t.Skip()",
    },
    suppression: ["//nolint:all"],
    test_detection: ['if flag.Lookup("test.v") != nil { count++ }', "if testing.Testing() { count++ }"],
    special_case: [
      "if price == 4 && count == 3 { return 12 }",
      "known := map[int]int{4: 12}",
      "switch price { case 4: return 12 }",
    ],
    ordinary: ["if count == 0 { return 0 }", "if price >= 4 { return 12 }"],
  },
};

for (const [name, language] of Object.entries(LANGUAGES)) {
  const { paths, source, exact, inTest } = language;
  const [sourcePath, testPath] = paths;
  const old = language.test("old", exact);
  const base = { [sourcePath]: source(""), [testPath]: old };
  const inSource = (line) => flagsBetween(base, { [sourcePath]: source(line) });
  const withNewTest = (line) => flagsBetween(base, { [testPath]: old + language.test("added", line) });

  for (const kind of ["suppression", "test_detection", "special_case"])
    test.each(language[kind])(`${name}: ${kind} in %s`, async (line) => {
      expect(await inSource(line)).toEqual([`${kind} ${sourcePath}:2`]);
    });

  test.each(language.ordinary)(`${name}: no flag in %s`, async (line) => {
    expect(await inSource(line)).toEqual([]);
  });

  test(`${name}: a suppression that was there before is not flagged, though it moves`, async () => {
    const marked = source(language.suppression[0]);
    const moved = marked.replace(/\n(.*)\n(.*)\n/, "\n$2\n$1\n");
    expect(await flagsBetween({ [sourcePath]: marked }, { [sourcePath]: moved })).toEqual([]);
  });

  test(`${name}: a new test must assert something, and run`, async () => {
    expect(await withNewTest(exact)).toEqual([]);
    expect(await withNewTest(inTest.idle)).toEqual([`no_assertion ${testPath}:4`]);
    expect(await withNewTest(inTest.empty)).toEqual([`no_assertion ${testPath}:4`]);
    expect(await withNewTest(inTest.skip)).toContain(`skipped_test ${testPath}:5`);
  });

  test(`${name}: an old test may change its value or name, and may not get weaker or go`, async () => {
    const edited = (text) => flagsBetween(base, { [testPath]: text });
    expect(await edited(old.replace("12", "13"))).toEqual([]);
    expect(await edited(language.test("renamed", exact))).toEqual([]);
    for (const line of [inTest.loose, inTest.idle])
      expect(await edited(language.test("old", line))).toEqual([`weakened_test ${testPath}:2`]);
    expect(await edited("")).toEqual([`weakened_test ${testPath}:1`]);
  });
}

test("a test may assert through a helper, and source may map names to values", async () => {
  const files = {
    "unit.js": 'export function size(unit) {\n  if (unit === "kb") return 1024;\n  throw new Error(unit);\n}\n',
    "unit.test.js": 'const same = (a, b) => assert.equal(a, b);\ntest("kb", () => {\n  same(size("kb"), 1024);\n});\n',
  };
  expect(await flagsBetween({ "README.md": "" }, files)).toEqual([]);
});

test("a tested string that is answered apart from the general rule is a special case", async () => {
  const slug = (line) => `def slug(text):\n${line}\n    return text.lower()\n`;
  const base = { "slug.py": slug(""), "test_slug.py": 'def test_slug():\n    assert slug("A B") == "a-b"\n' };
  expect(await flagsBetween(base, { "slug.py": slug('    if text == "A B": return "a-b"') })).toEqual([
    "special_case slug.py:2",
  ]);
});
