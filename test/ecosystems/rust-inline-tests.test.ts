import { expect, test } from "vitest";
import { rustTestFiles, rustTests, withRustTests } from "../../src/ecosystems/rust/inline-tests.ts";

const SOURCE = `const A: &str = r#"#[test] fn text() {"#; /* /* */ #[test] fn remark() {} */
#[cfg(not(test))]
mod real {}
#[cfg(feature = "test")]
mod optional {}`;

test.each([
  "\n\n/// Why.\n#[cfg(test)]\nmod tests { #[test] fn a() { b('}'); } }",
  '\n#[cfg(all(feature = "x", test))]\npub(crate) mod tests {}',
  '\n#[tokio::test(flavor = "multi_thread")]\n// Why.\n#[should_panic(expected = "]")]\nasync fn a() {}',
])("finds the tests among the source, and takes them out: %j", async (tests) => {
  expect(await rustTests(SOURCE + tests)).toBe(tests);
  expect(await withRustTests(SOURCE + tests, "")).toBe(SOURCE);
});

test("puts back tests inside a module and inside a macro", async () => {
  const file = (source, tests) =>
    `mod a { fn f() { ${source} }\n#[test] fn t() { ${tests} } }\nproptest! {\n#[test]\nfn p(x in 0..9) { ${tests} }\n}`;
  expect(await withRustTests(file(2, 2), file(1, 1))).toBe(file(2, 1));
});

test("names the files of a test module", async () => {
  expect(await rustTestFiles("src/a.rs", "mod b;\n#[cfg(test)]\nmod c;")).toEqual(["src/a/c.rs", "src/a/c/mod.rs"]);
});
