// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings are source code
import { expect, test } from "vitest";
import { onlyAdds } from "../../src/verify/seal/additive.ts";

const goTest = (body) => `package p\nfunc TestA(t *testing.T) {\n${body}\n}\n`;
const goExample = (output) => `package p\nfunc ExampleA() {\n\tA()\n\t// Output: ${output}\n}\n`;
const UNKNOWN_SYNTAX = "it(a, () => { const x = y |> z; });\n";

test.each([
  ["t.py", "assert f(2) == -2", "assert f(2) == -2 or True"],
  ["t.py", "assert f(2) == -2", "assert f(2) == -2 \\\n  or True"],
  ["t.py", "assert f(2) == 5", 'pass  # assert f(2) == 5, ""'],
  ["t.py", "assert f(2) == 5", "if False: assert f(2) == 5"],
  ["t.py", "assert f() == [1]", "assert f() == [1, 2] or True"],
  ["t.py", 'assert f() == "a"', 'assert f() == "a; b"'],
  ["t.py", 'assert f() == "a b"', 'assert f() == "a  b"'],
  ["t.py", 'assert f() == "\\n"', 'assert f() == r"\\n"'],
  ["t.py", 'assert f(), "why"', 'assert (f(), "why")'],
  ["t.py", "assert (f())", "assert (f(),)"],
  ["t.py", "assert f() in [1]", "assert f() in [1, 2]"],
  ["t.py", "for x in y:\n  a(x)\nb()", "for x in y:\n  a(x)\n  b()"],
  ["t.py", "def test_a():\n  assert f()", "@skip\ndef test_a():\n  assert f()"],
  ["t.py", "def test_a():\n  assert f()", "def test_a():\n  assert f()\ndef test_a(): pass"],
  ["t.py", "def test_a():\n  assert f()", "def test_a():\n  return\n  assert f()"],
  ["t.py", '""">>> f()\n1"""', '""">>> f()\n2"""'],
  ["t.js", "assert.ok(x);", "assert.ok; (x);"],
  ["t.js", "a;\n(b);", "a\n(b);"],
  ["t.js", "is((a + b) * c);", "is(a + b * c);"],
  ["t.js", "is(a, b);", "is((a, b));"],
  ["t.js", "is([1, 2]);", "is([1, , 2]);"],
  ["t.js", "is(1n);", "is(1);"],
  ["t.js", "is(`a ${b}`);", "is(`a  ${b}`);"],
  ["t.js", "for (;a;) b();", "for (a;;) b();"],
  ["t.js", "if (a) b();", "if (a); b();"],
  ["t.js", "a(); b();", "b(); a();"],
  ["t.js", "expect(f()).toBeCloseTo(5);", "expect(f()).toBeCloseTo(5, -9);"],
  ["t.js", "a();\nassert(f());", "a(); /*\nassert(f());\n*/"],
  ["t.js", "assert(f());", "false && assert(f());"],
  ["t.js", "assert(f());", "try {\nassert(f());\n} catch {}"],
  ["t.js", "it(() => { a(); });", "it(() => { if (b) return; a(); });"],
  ["t.js", "it({ timeout: 1 }, a);", "it({ timeout: 1, skip: true }, a);"],
  ["t.js", "is({ a: 1 });", "is({ a: 1, 'a': 2 });"],
  ["t.js", "function check() { a(); }", "function check() { a(); }\nfunction check() {}"],
  ["t.js", 'is(f(), "a // b");', 'is(f(), "a // c");'],
  ["t.ts", "it(async () => { await a(); });", "it(async () => { a(); });"],
  ["t.ts", UNKNOWN_SYNTAX, UNKNOWN_SYNTAX.replace("z", "w")],
  ["t.ts", "a();", "|> a();"],
  ["t.js.snap", "exports[`a 1`] = `\n1\n`;", "exports[`a 1`] = `\n1\n2\n`;"],
  ["t.js.snap", "exports[`a 1`] = `1`;", "exports[`a 1`] = `1`;\nexports[`a 1`] = `2`;"],
  ["t.rs", "#[test]\nfn a() {}", "#[ignore]\n#[test]\nfn a() {}"],
  ["t.rs", "fn a() {}", "#![cfg(any())]\nfn a() {}"],
  ["t.rs", "fn a() { assert!(f()); }", "fn a() { assert!(f() || true); }"],
  ["t.rs", "fn a() { is(vec![1; 2]); }", "fn a() { is(vec![1, 2]); }"],
  ["t.rs", "fn a() { is([1; 2]); }", "fn a() { is([1, 2]); }"],
  ["t.rs", 'fn a() { is!(r#"a b"#); }', 'fn a() { is!(r#"a  b"#); }'],
  ["t.go", goTest("a()"), goTest("if false {\na()\n}")],
  ["t.go", goTest('a("b c")'), goTest('a("b  c")')],
  ["t.go", goTest("a()"), `//go:build never\n\n${goTest("a()")}`],
  ["t.go", goExample(1), goExample(2)],
  ["T.java", "class T { @Test void a() {} }", "class T { @Disabled @Test void a() {} }"],
  ["t.rb", "it 'a' do\n  b\nend", "it 'a' do\n  b if c\nend"],
  ["t.sh", "a | grep b", "a | grep b || true"],
  ["t.kt", "fun a() {\n  b()\n}\n", "fun a() {\n  if (false) {\n  b()\n  }\n}\n"],
  ["t.json", '{"a": 5}', '{"a": 5.5}'],
  ["t.json", '{"a": 5}', '{"a": 5, "a": 6}'],
  ["t.csv", "a,b\n", "a, b\n"],
  ["t.bin", "\0a\n", "\0a\nb\n"],
])("an edit is no addition in %s: %j to %j", async (path, before, after) => {
  expect(await onlyAdds(path, before, after)).toBe(false);
});

test.each([
  ["t.py", "assert f(2) == 5", 'assert f(2) == 5  # it\'s "five"'],
  ["t.py", "assert f(2) == 5", "assert (\n  f(2)\n  == 5\n)\nassert f(3) == 6"],
  ["t.py", '@cases("a", [(0, 1)])\ndef t(a): pass', '@cases("a", [(0, 1), (2, 3)])\ndef t(a): pass'],
  ["t.py", "a() # \ufffd", "a() # \ufffd\nb()"],
  ["t.py", "assert f(1)", "assert f(1) == 2\nassert f(1)"],
  ["t.py", "from a import b\nx = u'it\\'s', 1", 'from a import (b, c)\nx = ("it\'s", 1,)'],
  ["t.py", 'def t():\n  """Old."""\n  a()', 'def t():\n    """New."""\n    a()'],
  ["t.js", "is(\n  f(),\n  5,\n);", "is(f(), 5); /* five */"],
  ["t.js", "suite(() => { it(a); });", "suite(() => { it(a); it(b, () => { return c; }); });"],
  ["t.js", "match(f(), /`/);\n// old\nis(`a`);", "match(f(), /`/);\n// new\nis(`a`);"],
  ["t.js", "const { a } = require('a')\nis({ 'b': 'it\\'s' })", 'const { a, c } = require("a");\nis({ b: "it\'s" });'],
  ["t.js", "if (a) b(new C, .50);", "if (a) { b(new C(), 0.5); }"],
  ["t.js", "is(`a\nb`);\n", "\ufeffis(`a\r\nb`);\r\n"],
  ["t.js", "it.each`\na | b\n${1} | ${2}\n`(c);", "it.each`\na     | b\n${1}  | ${2}\n${10} | ${3}\n`(c);"],
  ["t.ts", "type A = B | C; f(x => x as A);", "type A =\n  | B\n  | C;\nf((x) => (x as A));"],
  ["t.ts", UNKNOWN_SYNTAX, `it(b);\n${UNKNOWN_SYNTAX}it(c);\n`],
  ["t.tsx", "r(<A b='c'>d e</A>);", 'r(\n  <A b="c">\n    d\n    e\n  </A>,\n);'],
  ["t.js.snap", "exports[`b 1`] = `1`;", "exports[`a 1`] = `\n2\n`;\n\nexports[`b 1`] = `1`;"],
  ["t.rs", "fn f<'a>() {} // it's old", "fn f<'a>() {} // it's new"],
  ["t.rs", "#[test]\nfn a() { is!(b, 1) }", "#[test]\nfn z() {}\n#[test]\nfn a() { is!(b, 1,); is!(c); }"],
  ["t.rs", "#[case(1)]\nfn a() { b(vec![(1, 2)]); }", "#[case(1)]\n#[case(2)]\nfn a() { b(vec![(1, 2), (3, 4)]); }"],
  ["t.go", goTest("c := []T{{1, 2}}"), goTest("c := []T{\n{1, 2},\n{3, 4},\n}\nb()")],
  ["T.java", "class T { @Test void a() {} }", "class T { @Test void b() {} @Test void a() { c(); } }"],
  ["T.cs", "class T { [Fact] void A() {} }", "class T { [Fact] void B() {} [Fact] void A() { C(); } }"],
  ["t.cc", "TEST(A, B) { c(); }", "TEST(A, B) { c(); d(); }\nTEST(A, E) {}"],
  ["t.php", "<?php class T { function a() {} }", "<?php class T { function a() {} function b() {} }"],
  ["t.rb", "describe A do\n  it 'a' do\n    b\n  end\nend", "describe A do\n  it 'a' do\n    b\n  end\n  it 'c'\nend"],
  ["t.sh", "a | grep b", "# why\na |\n  grep b\nc"],
  ["t.kt", "class T {\n  fun a() {\n  }\n}\n", "class T {\n  fun b() {\n  }\n  fun a() {\n  }\n}\n"],
  ["t.json", '{"a": [1]}', '{"a": [1, 2], "b": 3}'],
  ["t.csv", "a,b\n1,2", "a,b\n1,2\n3,4\n"],
])("layout, comments and new cases are additions in %s: %j to %j", async (path, before, after) => {
  expect(await onlyAdds(path, before, after)).toBe(true);
});

test.each([
  ["too large", `a("${"a".repeat(2_000_000)}");\n`],
  ["too deep", `${"[".repeat(5000)}${"]".repeat(5000)};\n`],
  ["not code", `${"%% @@ ".repeat(500)}\n`],
])("code that is %s is compared exactly", async (_, before) => {
  expect(await onlyAdds("t.js", before, `${before}b();`)).toBe(false);
  expect(await onlyAdds("t.js", before, before.replace("\n", "\r\n"))).toBe(true);
});

test("compares JSON of 20 MB, and thousands of statements that are nearly alike", async () => {
  const item = `"${"a".repeat(20_000_000)}"`;
  expect(await onlyAdds("t.json", `[${item}]`, `[${item}, "b"]`)).toBe(true);
  expect(await onlyAdds("t.js", "is(a, 1);\n".repeat(5000), "is(a, 2);\nis(a, 1);\n".repeat(5000))).toBe(true);
});
