import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { describeProof } from "../../../src/campaign/proof.ts";
import { packagePath } from "../../../src/platform/package.ts";
import { writeFiles } from "../../support/repo.ts";
import { openCheck, useMachine } from "../support.ts";

const machine = useMachine();

async function proofOf(run, files, edits, { plan, ...request } = {}) {
  const subject = await openCheck(run, {
    files,
    folder: machine.folder,
    plan: { setup: null, proof: "report", ...plan },
  });
  writeFiles(subject.repo, edits);
  const { verdict, excerpt, proof } = await subject.verify(request);
  expect(verdict, excerpt).toBe("pass");
  const unnoticed = proof.unnoticed.map(({ path, line }) => `${path}:${line}`);
  return {
    ...proof,
    ...describeProof(proof),
    unnoticed,
    newTests: { red: proof.redGreen, green: proof.alreadyGreen },
    progress: subject.progress,
  };
}

const nodeTest = (name, module, claim) =>
  `const m = require("./${module}.js");\nrequire("node:test")("${name}", () => require("node:assert").ok(${claim}));\n`;
const NODE = {
  "total.js": "exports.total = (a, b) => a * b;\n",
  "total.test.js": nodeTest("total", "total", "m.total(4, 3) === 12"),
};
const TAX = { "tax.js": "exports.tax = (price) => price / 5;\n" };
const inNode = (edits, files = NODE, options) => proofOf("node --test", files, edits, options);

test("JavaScript: a test that only fails to load on the base counts once it notices a mutant", async () => {
  const empty = await inNode({ ...TAX, "tax.test.js": nodeTest("tax", "tax", "m.tax") });
  expect(empty).toMatchObject({
    level: "unproven",
    redGreen: [],
    unnoticed: ["tax.js:1"],
    newTests: { red: [], green: [] },
  });
  expect(empty.undecided).toBeUndefined();
  expect(await inNode({ ...TAX, "tax.test.js": nodeTest("tax", "tax", "m.tax(10) === 2") })).toMatchObject({
    headline: "Proven: 1 test went from red to green, and the tests notice the changed line.",
    newTests: { red: ["test: tax"], green: [] },
  });
});

test("JavaScript: finding a new name in an old file shows nothing either", async () => {
  const edits = { "total.js": NODE["total.js"] + TAX["tax.js"], "tax.test.js": nodeTest("tax", "total", "m.tax") };
  expect(await inNode(edits)).toMatchObject({ level: "unproven", unnoticed: ["total.js:2"] });
});

test("JavaScript: an edited test counts, and so does what only an unselected test notices", async () => {
  const files = { ...NODE, ...TAX, "bill.test.js": nodeTest("bill", "tax", "m.tax(10) === 2") };
  const edits = {
    "total.js": "exports.total = (a, b) => a * b + 1;\n",
    "total.test.js": NODE["total.test.js"].replace("12", "13"),
    "tax.js": "exports.tax = (price) => price * 0.2;\nexports.tip = (price) => price / 10;\n",
  };
  const proof = await inNode(edits, files, { unsealed: ["total.test.js"] });
  expect(proof).toMatchObject({ level: "partial", redGreen: ["test: total"], unnoticed: ["tax.js:2"], triedLines: 3 });
});

test("JavaScript: a mended test counts, a mutant that hangs is noticed, and another language is not tried", async () => {
  const files = {
    ...NODE,
    "total.js":
      "exports.total = (a, b) => {\n  let sum = 0;\n  while (b > 0) {\n    sum += a;\n    b = 0;\n  }\n  return sum;\n};\n",
  };
  const edits = { "total.js": files["total.js"].replace("b = 0", "b--"), "rates.json": "[]\n" };
  const proof = await inNode(edits, files);
  expect(proof).toMatchObject({ level: "partial", redGreen: ["test: total"], unnoticed: [], triedLines: 1 });
  expect(proof.look).toEqual(["rates.json: Not tried, because it is not code that OMS can mutate."]);
});

test("tests that fail on a second run notice nothing", async () => {
  const once = `${NODE["total.test.js"]}require("node:fs").mkdirSync("made");\n`;
  const proof = await inNode({ "total.js": "exports.total = (a, b) => b * a;\n" }, { ...NODE, "total.test.js": once });
  expect(proof).toMatchObject({ triedLines: 0, untried: [{ path: "total.js", lines: [1] }] });
});

test("a change to documentation and comments costs no run", async () => {
  const proof = await inNode({ "README.md": "Totals\n", "total.js": `// Multiplies.\n${NODE["total.js"]}` });
  expect(proof.level).toBe("not_needed");
  expect(proof.progress.filter((line) => line.startsWith("proof"))).toEqual([]);
});

test("TypeScript: each mutant is built, and a checker's refusal is not a test's", async () => {
  const esbuild = createRequire(packagePath("package.json")).resolve(`@esbuild/linux-${process.arch}/bin/esbuild`);
  const checks = [
    [
      "build",
      "cp esbuild $TMPDIR/ && chmod +x $TMPDIR/esbuild && $TMPDIR/esbuild tax.ts --format=cjs --outfile=tax.js",
    ],
    ["lint", "! grep -q false tax.ts"],
    // Like a linter in a test script, this refuses the first mutant of the second line.
    ["test", "! grep -q 'price . 10' tax.ts || grep -q '/ 10' tax.ts && node --test"],
  ].map(([name, run]) => ({ name, run, timeoutSeconds: 60 }));
  const tax = (rate) => `export const tax = (price: number): number => price / ${rate};\n`;
  const files = {
    esbuild: readFileSync(esbuild),
    "tax.ts": tax(4),
    "tax.test.js": nodeTest("tax", "tax", "m.tax(10) === 2"),
  };
  const edits = { "tax.ts": `${tax(5)}export const tip = (price: number): number => price / 10;\n` };
  const proof = await proofOf("", files, edits, { plan: { checks } });
  expect(proof).toMatchObject({ level: "partial", redGreen: ["test: tax"], triedLines: 2 });
  expect(proof.look).toEqual(["tax.ts:2: The tests still pass when `price / 10` becomes `undefined`."]);
});

test("Python: the branch that no test takes is unnoticed", async () => {
  const proof = await proofOf(
    "python3 -m pytest -q",
    { "test_old.py": "def test_old():\n    assert 1 + 1 == 2\n" },
    {
      "tax.py": "def tax(price):\n    if price < 0:\n        return 0\n    return price / 5\n",
      "test_tax.py": "from tax import tax\n\ndef test_tax():\n    assert tax(10) == 2\n",
    },
  );
  expect(proof).toMatchObject({
    headline: "Partly proven: 1 test went from red to green, but the tests miss 1 of 3 changed lines.",
    redGreen: ["test: test_tax"],
    unnoticed: ["tax.py:3"],
  });
});

test("Rust: a mutant that does not compile counts for nothing, and a crash finds the line that never runs", async () => {
  const tests = (more) => `#[cfg(test)]\nmod tests {\n    #[test]\n    fn old() { assert_eq!(1 + 1, 2); }\n${more}}\n`;
  const source =
    "pub fn tax(price: u32) -> u32 {\n    price / 5\n}\npub struct Free;\npub fn free() -> Free {\n    Free\n}\n";
  const proof = await proofOf(
    "cargo test --workspace --no-fail-fast",
    { "Cargo.toml": '[package]\nname = "till"\nversion = "0.1.0"\n[lib]\ndoctest = false\n', "src/lib.rs": tests("") },
    { "src/lib.rs": source + tests("    #[test]\n    fn tax() { assert_eq!(super::tax(10), 2); }\n") },
  );
  expect(proof).toMatchObject({ level: "partial", redGreen: ["test: tests::tax"], triedLines: 2 });
  expect(proof.look).toEqual([expect.stringMatching(/^src\/lib.rs:6: .* no test runs it/)]);
});

test("Go: a package that does not compile on the base is red once its tests notice a mutant", async () => {
  const goTest = (name, claim) =>
    `package till\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif ${claim} {\n\t\tt.Fatal("wrong")\n\t}\n}\n`;
  const proof = await proofOf(
    "go test ./...",
    { "go.mod": "module till\n\ngo 1.16\n", "old_test.go": goTest("Old", "1+1 != 2") },
    {
      "tax.go":
        "package till\n\nfunc Tax(price int) (int, error) {\n\tif price < 0 {\n\t\treturn price, nil\n\t}\n\treturn price / 5, nil\n}\n",
      "tax_test.go": goTest("Tax", "got, _ := Tax(10); got != 2"),
    },
  );
  expect(proof).toMatchObject({
    level: "partial",
    redGreen: ["test: TestTax"],
    unnoticed: ["tax.go:5"],
    triedLines: 3,
  });
});
