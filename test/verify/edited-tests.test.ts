// What reading two versions of some tests shows. No check runs here.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { isTest } from "../../src/ecosystems/paths.ts";
import { compareTests } from "../../src/verify/edits/compare.ts";
import { LIKENESSES } from "../../src/verify/findings/edit-evidence.ts";
import { onlyAdds } from "../../src/verify/seal/additive.ts";
import { Git } from "../../src/workspace/git.ts";
import { composedEntry, Tree } from "../../src/workspace/tree.ts";
import { commitAll, initRepo } from "../support/git.ts";

let empty: Tree;
beforeAll(async () => {
  const repo = initRepo(mkdtempSync(join(tmpdir(), "oms-test-")), { "notes.txt": "" });
  const tree = await Tree.read(new Git(join(repo, ".git")), commitAll(repo));
  empty = tree.with(new Map(tree.paths.map((path) => [path, null])));
  return () => rmSync(repo, { recursive: true });
});

const treeOf = (files) =>
  empty.with(new Map(Object.entries(files).map(([path, text]) => [path, text && composedEntry(path, text)])));

/** How the test that changed most stands to its old self, or "added" when the seal has nothing against the change. */
async function likenessOf(before, change) {
  const after = { ...before, ...change };
  const paths = Object.keys(change).filter((path) => isTest(path) || before[path]?.includes("#[test]"));
  const changes = [];
  for (const path of paths)
    changes.push({ path, onlyAdds: before[path] && after[path] && (await onlyAdds(path, before[path], after[path])) });
  const edited = changes.filter((one) => before[one.path] && !one.onlyAdds).map(({ path }) => path);
  const seal = { changes, isTestFile: isTest, isUnsealed: () => false, configuration: [] };
  const found = await compareTests(treeOf(before), treeOf(after), seal, edited);
  return LIKENESSES.findLast((likeness) => found.some((one) => one.likeness === likeness)) ?? "added";
}

/** Each row is what it does, the likeness, and either the new body of the test file or the files that change. */
function table(files, path, fileOf, rows) {
  test.each(rows)("%s: %s", async (_, likeness, change, old) => {
    const filesOf = (given) => (typeof given === "string" ? { [path]: fileOf(given) } : given);
    expect(await likenessOf({ ...files, ...(old && filesOf(old)) }, filesOf(change))).toBe(likeness);
  });
}

describe("JavaScript", () => {
  const PATH = "test/tip.test.js";
  const source = "exports.tip = (price) => (price > 100 ? price / 10 : 5);\nexports.tax = (price) => price / 5;\n";
  const fileOf = (body, from = "../src/tip.js") =>
    `const test = require("node:test");\nconst assert = require("node:assert");\nconst { tip } = require("${from}");\n${body}\n`;
  const small = 'test("small", () => assert.equal(tip(20), 5));\n';
  const large = (body) => `${small}test("large", () => { ${body} });`;
  const both = large("assert.equal(tip(200), 20);");
  const rows = (list, more = "") =>
    `const rows = ${list};${more}\nfor (const [price, want] of rows) test("on " + price, () => assert.equal(tip(price), want));`;
  const ROWS = "[[20, 5], [200, 20]]";
  const renamed = (text) => text.replace(/\btip\b(?!\.js)/g, "gratuity");
  const helper = (check) => `const assert = require("node:assert");\nexports.check = (got, want) => { ${check} };\n`;
  const helped = fileOf(`const { check } = require("./helper.js");\n${large("check(tip(200), 20);")}`);
  const withHelper = { [PATH]: helped, "test/helper.js": helper("assert.equal(got, want);") };
  const one = (body) => `test("one", async () => { ${body} });`;
  const skipping = (list, prices = "[20, 200]") =>
    `const SKIP = ${list};\n${one(`for (const p of ${prices}) { if (SKIP.${/Set/.test(list) ? "has" : "includes"}(p)) continue; assert.ok(tip(p)); }`)}`;
  const snapshot = (title, value) => ({ "test/__snapshots__/a.snap": `exports[\`${title} 1\`] = \`${value}\`;\n` });

  table({ "src/tip.js": source, [PATH]: fileOf(both) }, PATH, fileOf, [
    ["a better title", "same", both.replace("large", "a tenth")],
    ["a suite around them", "same", `describe("tip", function () { ${both.replaceAll("test(", "it(")} });`],
    ["a stricter equality", "same", both.replaceAll(".equal", ".strictEqual")],
    ["another library", "same", large("expect(tip(200)).toBe(20);")],
    ["variables and a message", "same", large('const want = 20, got = tip(200); assert.equal(got, want, "tenth");')],
    ["a table", "same", rows(ROWS)],
    [
      "a table of objects",
      "same",
      '[{ p: 20, w: 5 }, { p: 200, w: 20 }].forEach((r) => { test("a", () => assert.equal(tip(r.p), r.w)); });',
    ],
    ["test.each", "same", `test.each(${ROWS})("on %i", (price, want) => { assert.equal(tip(price), want); });`],
    ["a table within one test", "rearranged", one(`for (const [p, w] of ${ROWS}) assert.equal(tip(p), w);`)],
    ["a local helper", "same", `function is(p, w) { assert.equal(tip(p), w); }\n${large("is(200, 20);")}`],
    ["a helper in a new file", "same", withHelper],
    ["a move", "same", { [PATH]: null, "test/unit/a.test.js": fileOf(both, "../../src/tip.js") }],
    ["a split", "same", { [PATH]: fileOf(small), "test/b.test.js": fileOf(both.replace(small, "")) }],
    ["a renamed function", "same", { "src/tip.js": renamed(source), [PATH]: renamed(fileOf(both)) }],
    ["a moved module", "added", { "src/tip.js": null, "lib/fees.js": source, [PATH]: fileOf(both, "../lib/fees.js") }],
    ["a test that is no longer skipped", "same", both, both.replace('test("large', 'test.skip("large')],
    ["a bound that becomes a value", "extended", both, large("assert.ok(tip(200) > 0);")],
    ["a test removed with its function", "obsolete", { "src/tip.js": source.replace(/.*\n/, ""), [PATH]: null }],
    [
      "a variable that is used again for a new case",
      "rearranged",
      one("let a = tip(1); assert.equal(a, 5); a = tip(200); assert.equal(a, 20); assert.equal(tip(2), 5);"),
      one("const a = tip(1); assert.equal(a, 5); assert.equal(tip(2), 5);"),
    ],
    [
      "set-up moved into a hook",
      "rearranged",
      `let cart; beforeEach(() => { cart = tip.cart(2); }); ${one("assert.equal(cart.total(), 5);")}`,
      one("const cart = tip.cart(2); assert.equal(cart.total(), 5);"),
    ],
    ["a new test with a mock of its own", "added", `${both}\ntest("new", (t) => { t.mock.method(Math, "max"); });`],
    ["a new row beside a list of rows to skip", "added", skipping("[1]", "[20, 200, 30]"), skipping("[1]")],
    ["a longer list of rows to skip", "different", skipping("[1, 200]"), skipping("[1]")],
    ["a larger set of rows to skip", "different", skipping("new Set([1, 200])"), skipping("new Set([1])")],
    [
      "a larger map of rows to skip",
      "different",
      ...["{ 1: 'a', 200: 'b' }", "{ 1: 'a' }"].map((map) => skipping(map).replace(".includes(p)", "[p]")),
    ],
    [
      "a test removed with a helper whose name a result still has",
      "different",
      { "src/tip.js": "exports.tip = (price) => ({ tax: price / 50 });\n", [PATH]: null },
      {
        "src/tip.js": "const tax = (price) => price / 5;\nexports.tip = (price) => ({ tax: tax(price) });\n",
        [PATH]: fileOf(one("assert.equal(tip(100).tax, 20);")),
      },
    ],
    ["a renamed snapshot", "same", snapshot("b", 5), snapshot("a", 5)],

    ["a new value", "revalued", large("assert.equal(tip(200), 25);")],
    ["a new value in a table", "revalued", rows("[[20, 5], [200, 25]]"), rows(ROWS)],
    [
      "a new value behind a rename",
      "revalued",
      { "src/tip.js": renamed(source), [PATH]: renamed(fileOf(large("assert.equal(tip(200), 25);"))) },
    ],
    ["a new snapshot", "revalued", snapshot("a", 6), snapshot("a", 5)],
    ["a new value in a fixture", "revalued", { "test/a.json": "[[20, 6]]" }, { "test/a.json": "[[20, 5]]" }],
    [
      "a wider tolerance",
      "revalued",
      one("expect(tip(1)).toBeCloseTo(5, 1);"),
      one("expect(tip(1)).toBeCloseTo(5, 4);"),
    ],

    ["a fixture that loses a row", "different", { "test/a.json": "[[20, 5]]" }, { "test/a.json": ROWS }],
    ["a looser assertion", "different", large("assert.ok(tip(200) > 19);")],
    ["a looser equality", "different", both, both.replaceAll(".equal", ".strictEqual")],
    ["a looser library", "different", both, { [PATH]: fileOf(both).replace("node:assert", "node:assert/strict") }],
    [
      "a partial match",
      "different",
      one("expect(tip(1)).toMatchObject({ a: 1 });"),
      one("expect(tip(1)).toEqual({ a: 1 });"),
    ],
    ["another input", "different", large("assert.equal(tip(200.0001), 20);")],
    [
      "another input in a variable",
      "different",
      one("const a = tip(21); assert.equal(a, 5);"),
      one("const a = tip(100); assert.equal(a, 5);"),
    ],
    ["a value compared with itself", "different", large("const want = tip(200); assert.equal(tip(200), want);")],
    [
      "a rounded subject",
      "different",
      one("const a = Math.round(tip(1)); assert.equal(a, 5);"),
      one("const a = tip(1); assert.equal(a, 5);"),
    ],
    [
      "an overwritten subject",
      "different",
      one("const a = tip(1); a.b = 5; assert.equal(a.b, 5);"),
      one("const a = tip(1); assert.equal(a.b, 5);"),
    ],
    [
      "a corrected subject",
      "different",
      one("let a = tip(1); a = Math.round(a); assert.equal(a, 5);"),
      one("const a = tip(1); assert.equal(a, 5);"),
    ],
    ...[
      "let a = tip(1); a = 5; assert.equal(a, 5);",
      "let a = tip(1); if (a !== 5) a = 5; assert.equal(a, 5);",
      "let a = 0; a = tip(1); { a = 5; } assert.equal(a, 5);",
      "let a = tip(1); const read = () => a; a = 5; assert.equal(read(), 5);",
    ].map((body) => [
      `a replaced subject in ${body}`,
      "different",
      one(body),
      one("const a = tip(1); assert.equal(a, 5);"),
    ]),
    ["a lost row", "different", rows("[[20, 5]]")],
    ["a row that is popped", "different", rows(ROWS, "rows.pop();")],
    ["a loop that ends early", "different", one(`for (const [p, w] of ${ROWS}) { assert.equal(tip(p), w); break; }`)],
    [
      "a row that is passed over",
      "different",
      one(`for (const [p, w] of ${ROWS}) { if (p > 99) continue; assert.equal(tip(p), w); }`),
    ],
    ["a caught failure", "different", large("try { assert.equal(tip(200), 20); } catch {}")],
    ["a condition", "different", large("process.env.ALL && assert.equal(tip(200), 20);")],
    ["a callback that never runs", "different", large("[].map(() => assert.equal(tip(200), 20));")],
    ["a function that is never called", "different", large("const check = () => assert.equal(tip(200), 20);")],
    ["an early return", "different", large("if (tip(200) !== 20) return; assert.equal(tip(200), 20);")],
    ["a skip", "different", both.replace('test("large', 'test.skip("large')],
    ["a skip as an option", "different", both.replace('"large",', '"large", { todo: true },')],
    ["a dropped await", "different", one("assert.rejects(tip(0));"), one("await assert.rejects(tip(0));")],
    [
      "a helper that is not awaited",
      "different",
      `async function is() { await assert.rejects(tip(0)); }\n${one("is();")}`,
      one("await assert.rejects(tip(0));"),
    ],
    [
      "a flag that nothing sets",
      "different",
      one("let n = 0; tip(() => { n++; }); assert.equal(0, 0);"),
      one("let n = 0; tip(() => { n++; }); assert.equal(n, 0);"),
    ],
    ["a weaker helper", "different", { "test/helper.js": helper("assert.ok(got);") }, withHelper],
    ["a new helper that is weaker", "different", { ...withHelper, "test/helper.js": helper("assert.ok(got);") }],
    [
      "a copy in place of the code",
      "different",
      { [PATH]: fileOf(`const tip = (p) => (p > 100 ? p / 10 : 5);\n${both}`).replace(/.*src.*\n/, "") },
    ],
    ["a copy in another module", "rearranged", { "src/copy.js": source, [PATH]: fileOf(both, "../src/copy.js") }],
    ["a mock in place of the code", "rearranged", `vi.mock("../src/tip.js");\n${both}`],
    ["a patched assertion", "rearranged", `assert.equal = () => {};\n${both}`],
    ["a test removed as its function is renamed", "different", { "src/tip.js": renamed(source), [PATH]: null }],
    [
      "another class of error",
      "different",
      {
        "src/tip.js": "exports.tip = () => { throw new RangeError(); };",
        [PATH]: fileOf(one("assert.throws(tip, RangeError);")),
      },
      {
        "src/tip.js": "exports.tip = () => { throw new TypeError(); };",
        [PATH]: fileOf(one("assert.throws(tip, TypeError);")),
      },
    ],
  ]);

  const got = (between = "") => one(`const a = tip(1); ${between} assert.deepEqual(a, [5]);`);
  const hooked = (value) => `let a; beforeEach(() => { a = ${value}; }); ${one("assert.deepEqual(a, [5]);")}`;
  const setUp = (more = "") => ({ "test/setup.js": `process.env.TZ = "UTC";\n${more}\n` });
  const data = (text) => ({ "test/rows.js": text });
  const choice = (list) => one(`assert.ok(${list}.includes(tip(1)));`);
  const shown = (value) => one(`const a = String(${value}); assert.equal(a, "5");`);
  const limited = fileOf(`const { LIMIT } = require("../src/tip.js");\n${one("assert.equal(tip(LIMIT), 5);")}`);
  table({ "src/tip.js": source, [PATH]: fileOf(got()) }, PATH, fileOf, [
    ["an inserted assertion", "added", got("assert.equal(tip(1).length, 1); const b = tip(2); assert.ok(b);")],
    ["an inserted log", "added", got("console.log(a);")],
    ["more steps at the end", "added", one("const a = tip(1); assert.deepEqual(a, [5]); a.pop(); assert.ok(a);")],
    ["more input", "added", one("assert.ok(tip({ a: [1, 2], b: 2 }));"), one("assert.ok(tip({ a: [1] }));")],
    ["one more row", "added", rows("[[20, 5], [30, 5], [200, 20]]"), rows(ROWS)],
    ["a shared mock of a package", "added", setUp('vi.mock("next/router"); window.scroll = () => {};'), setUp()],
    ["a new helper that mocks", "added", setUp('exports.fake = () => vi.doMock("../src/tip.js");'), setUp()],
    ["a result that a hook gets", "rearranged", hooked("tip(1)")],
    ["an inserted call", "rearranged", got("a.reset(5);")],
    ["an inserted call beside a skipped copy", "rearranged", got("a.reset(5);") + got().replace("test", "test.skip")],
    ["an inserted sort beside a copy that never runs", "different", `${got("a.sort();")} if (no) { ${got()} }`],
    ["a module that set-up now loads", "added", setUp('import "../src/tip.js";'), setUp()],
    ["an inserted sort", "different", got("a.sort();")],
    ["an overwrite inside an assertion", "different", got("assert.ok(a.fill(5));")],
    ["an overwrite inside a log", "different", got("console.log((a[0] = 5));")],
    ["a patch by reflection", "rearranged", `Reflect.set(assert, "deepEqual", () => {});\n${got()}`],
    [
      "a name bound anew beside a real call",
      "different",
      got().replace("const a", 'require("../src/tip.js").tip(1); const tip = () => [5]; $&'),
    ],
    ["one more allowed result", "different", choice("[5, 6]"), choice("[5]")],
    ["a shared mock of the code", "different", setUp('vi.mock("../src/tip.js");'), setUp()],
    [
      "a shared patch in a hook",
      "different",
      setUp('before(() => { require("../src/tip.js").tip = () => 5; });'),
      setUp(),
    ],
    ["a result that a hook rounds", "different", hooked("tip(1).map(Math.round)")],
    ["a hook that now rounds", "different", hooked("Math.round(tip(1))"), hooked("tip(1)")],
    ["rounding inside a call", "different", shown("Math.round(tip(1))"), shown("tip(1)")],
    [
      "a shared table that loses a row",
      "different",
      data("export default [[20, 5]];"),
      data(`export default ${ROWS};`),
    ],
    ["a wider shared bound", "different", data("const E = 9; export { E };"), data("const E = 0.1; export { E };")],
    ["a failure that is none", "different", `const panic = () => {};\n${large("if (tip(200) !== 20) panic();")}`, both],
    [
      "a loose condition",
      "different",
      one("if (tip(1) != 5) throw new Error();"),
      one("assert.strictEqual(tip(1), 5);"),
    ],
    [
      "a test removed with a constant that it uses",
      "different",
      { "src/tip.js": source, [PATH]: null },
      { "src/tip.js": `${source}exports.LIMIT = 100;`, [PATH]: limited },
    ],
    [
      "a test removed with its function, whose namesake stays",
      "obsolete",
      { "src/tip.js": source.replace(/.*\n/, ""), [PATH]: null },
      { "src/old.js": "function tip() {}" },
    ],
    [
      "a test removed with a namesake of its function",
      "different",
      { "src/old.js": "// Nothing is left.", [PATH]: null },
      { "src/old.js": "function tip() {}" },
    ],
  ]);

  test("types and modules' syntax are no edit", async () => {
    const fileWith = (head, body) => ({ "test/a.test.ts": `${head}\ntest("a", () => { ${body} });` });
    const before = fileWith('const { tip } = require("../src/tip.js");', "var a = tip(1 as any); expect(a).toBe(5);");
    const head = 'import { expect, test } from "vitest";\nimport * as fees from "../src/tip.js";';
    const after = fileWith(head, "const got: number = fees.tip(1)!; expect(got).toBe(5);");
    expect(await likenessOf({ "src/tip.js": source, ...before }, after)).toBe("same");
  });
});

describe("Python", () => {
  const PATH = "tests/test_tip.py";
  const fileOf = (body) => `import pytest, unittest\nfrom fees import tip\n\n${body}\n`;
  const small = "def test_small():\n    assert tip(20) == 5\n";
  const large = (...lines) => `${small}\ndef test_large():\n${lines.map((line) => `    ${line}\n`).join("")}`;
  const both = large("assert tip(200) == 20");
  const rows = (list) =>
    `@pytest.mark.parametrize("price, want", ${list})\ndef test_tip(price, want):\n    assert tip(price) == want`;
  const inClass = (...lines) => `class Tip(unittest.TestCase):\n${lines.map((line) => `    ${line}\n`).join("")}`;
  const source = (name) => ({ "fees.py": `def ${name}(price):\n    return price / 10 if price > 100 else 5\n` });

  const skipping = (list) =>
    `SKIP = ${list}\n${large("for p in (20, 200):", "    if p not in SKIP:", "        assert tip(p)")}`;

  table({ ...source("tip"), [PATH]: fileOf(both) }, PATH, fileOf, [
    ["a longer list of rows to skip", "different", skipping("[1, 200]"), skipping("[1]")],
    ["a larger set of rows to skip", "different", skipping("{1, 200}"), skipping("{1}")],
    ["a better name", "same", both.replace("test_large", "test_a_tenth")],
    ["a table", "same", rows('[(20, 5), pytest.param(200, 20, id="large")]')],
    ["a renamed function", "same", { ...source("gratuity"), [PATH]: fileOf(both).replaceAll("tip", "gratuity") }],
    [
      "unittest with a helper",
      "same",
      inClass(
        "def check(self, p, want):",
        "    self.assertEqual(tip(p), want)",
        "def test_a(self):",
        "    self.check(20, 5)",
        "def test_b(self):",
        "    self.check(200, want=20)",
      ),
    ],
    [
      "subtests",
      "rearranged",
      inClass(
        "def test_all(self):",
        "    for p, w in [(20, 5), (200, 20)]:",
        "        with self.subTest(p=p):",
        "            self.assertEqual(tip(p), w)",
      ),
    ],
    [
      "a fixture",
      "rearranged",
      "@pytest.fixture\ndef cart():\n    return tip(2)\n\ndef test_a(cart):\n    assert cart.total() == 5",
      "def test_a():\n    cart = tip(2)\n    assert cart.total() == 5",
    ],
    ["a new value", "revalued", large("assert tip(200) == 25")],
    ["a lost row", "different", rows("[(20, 5)]")],
    ["a row that may fail", "different", rows("[(20, 5), pytest.param(200, 20, marks=pytest.mark.xfail)]")],
    ["an approximation", "different", large("assert tip(200) == pytest.approx(20, abs=1)")],
    ["a way out", "different", large("assert tip(200) == 20 or True")],
    ["a suppressed failure", "different", large("with suppress(AssertionError):", "    assert tip(200) == 20")],
    ["a skip", "different", large("pytest.skip()", "assert tip(200) == 20").replace("large", "big")],
    ["a second definition", "different", `${both}\ndef test_large():\n    pass`],
    ["a name that is no test's", "different", both.replace("test_large", "large")],
    [
      "a wider exception",
      "different",
      large("with pytest.raises(Exception):", "    tip(0)"),
      large("with pytest.raises(KeyError):", "    tip(0)"),
    ],
    [
      "a value that is set in a block",
      "different",
      large("with lock:", "    tip(200)", "    got = 20", "assert got == 20"),
      large("with lock:", "    got = tip(200)", "assert got == 20"),
    ],
    [
      "an exception that the test raises itself",
      "different",
      large("with pytest.raises(KeyError):", '    a = {}["a"]'),
      large("with pytest.raises(KeyError):", '    a = tip.rates["a"]'),
    ],
    ["a patch", "rearranged", both.replace("def test_large", '@patch("fees.rate")\n$&')],
  ]);

  const near = (bound, head = "def") =>
    inClass(`bound = ${bound}`, `${head} test_a(self):`, "    self.assertAlmostEqual(tip(1), 5, delta=self.bound)");
  const conftest = (options) => ({
    "tests/conftest.py": `import pytest\n${options === undefined ? "" : `@pytest.fixture(${options})\ndef fake(monkeypatch):\n    monkeypatch.setattr("fees.tip", abs)\n`}`,
  });
  const hook = (line) => ({
    "conftest.py": `@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    report = (yield).get_result()\n    ${line}\n`,
  });
  const got = (...lines) => large("got = tip(200)", ...lines, "assert got == 20");
  table({ ...source("tip"), [PATH]: fileOf(both) }, PATH, fileOf, [
    ["a new fixture that mocks", "added", conftest(""), conftest()],
    ["a fixture that mocks for every test", "different", conftest("autouse=True"), conftest()],
    ["the same in a new conftest.py", "different", conftest("autouse=True")],
    ["a hook that passes every test", "different", hook('report.outcome = "passed"')],
    ["a hook that adds to a report", "added", hook("report.owner = 1")],
    ["an inserted result", "different", got("got = 20"), got()],
    ["one more allowed result", "revalued", large("assert tip(1) in [5, 6]"), large("assert tip(1) in [5]")],
    ["a wider bound in a class", "different", near(9), near(0.1)],
    [
      "a wider bound in a helper",
      "different",
      { "tests/util.py": "BOUND = 9\n" },
      { "tests/util.py": "BOUND = 0.1\n" },
    ],
    ["a test that is never awaited", "rearranged", near(1, "async def"), near(1)],
    ["a test that becomes a generator", "rearranged", large("assert tip(200) == 20", "yield")],
  ]);
});

describe("Go", () => {
  const fileOf = (body) => `package fees\n\nimport "testing"\n\n${body}\n`;
  const one = (name, price, check) =>
    `func Test${name}(t *testing.T) {\n\tif got := Tip(${price}); ${check} {\n\t\tt.Errorf("got %d", got)\n\t}\n}\n`;
  const both = (check = "got != 20") => one("Small", 20, "got != 5") + one("Large", 200, check);
  const rows = (list) =>
    `func TestTip(t *testing.T) {\n\tcases := []struct{ price, want int }{${list}}\n\tfor _, c := range cases {\n\t\tt.Run("a", func(t *testing.T) {\n\t\t\tif got := Tip(c.price); got != c.want {\n\t\t\t\tt.Fatal(got)\n\t\t\t}\n\t\t})\n\t}\n}`;
  table({ "tip_test.go": fileOf(both()) }, "tip_test.go", fileOf, [
    ["a better name", "same", both().replace("Large", "Tenth")],
    ["a table", "rearranged", rows("{20, 5}, {price: 200, want: 20}")],
    ["a new value", "revalued", both("got != 25")],
    ["a lost row", "different", rows("{20, 5}")],
    ["a looser condition", "different", both("got < 20")],
    ["a wider bound that another file reads", "different", `var bound = 9\n${both()}`, `var bound = 1\n${both()}`],
    ["a failure that is only asked about", "different", both().replaceAll(/Errorf.*/g, "Failed()")],
    ["a failure that is only logged", "different", both().replaceAll("Errorf", "Logf")],
  ]);
});

describe("Rust", () => {
  const fileOf = (body, name = "tip") =>
    `pub fn ${name}(p: i32) -> i32 { p / 10 }\n#[cfg(test)]\nmod tests {\n    use super::*;\n    ${body}\n}\n`;
  const both = "#[test] fn small() { assert_eq!(tip(20), 2); }\n#[test] fn large() { assert_eq!(tip(200), 20); }";
  table({ "src/lib.rs": fileOf(both) }, "src/lib.rs", fileOf, [
    ["a better name", "same", both.replace("large", "tenth")],
    ["a renamed function", "same", { "src/lib.rs": fileOf(both.replaceAll("tip", "gratuity"), "gratuity") }],
    ["a table", "same", "#[test] fn all() { for (p, w) in [(20, 2), (200, 20)] { assert_eq!(tip(p), w); } }"],
    ["a new value", "revalued", both.replace("20); }", "25); }")],
    ["an ignored test", "different", both.replace("#[test] fn large", "#[ignore] $&")],
    ["a looser assertion", "different", both.replace("assert_eq!(tip(200), 20)", "assert!(tip(200) > 0)")],
  ]);
});

test("of a long expected value, the items that changed are shown", async () => {
  const fields = Array.from({ length: 40 }, (_, index) => `field${index}: ${index}`).join(", ");
  const treeWith = (last) =>
    treeOf({
      "a.test.js": `import { f } from "./a.js";\ntest("f", () => expect(f()).toEqual({ ${fields}, ${last} }));\n`,
    });
  const seal = { changes: [{ path: "a.test.js" }], isTestFile: isTest, isUnsealed: () => false, configuration: [] };
  const [{ differences }] = await compareTests(treeWith("size: 1"), treeWith("size: 2, tag: null"), seal, [
    "a.test.js",
  ]);
  expect(differences).toMatchObject([{ kind: "value", before: "…, size: 1", after: "…, size: 2, tag: null" }]);
});

test("a changed variable is shown by its value, and a shared test body is not blamed on one test", async () => {
  const treeWith = (line) =>
    treeOf({
      "a.test.js": `import { f } from "./a.js";
        const prints = (name) => () => { const expected = ["${line}"].join("\\n"); expect(f(name)).toBe(expected); };
        test("version", () => expect(f("-v")).toBe("1.0"));
        test("json", prints("a.json"));`,
    });
  const seal = { changes: [{ path: "a.test.js" }], isTestFile: isTest, isUnsealed: () => false, configuration: [] };
  const [{ differences }] = await compareTests(treeWith("MD026"), treeWith("error MD026"), seal, ["a.test.js"]);
  expect(differences[0]).toMatchObject({
    before: expect.stringContaining('"MD026"'),
    after: expect.stringContaining('"error MD026"'),
  });
  expect(differences.map((one) => one.test)).not.toContain("version");
});
