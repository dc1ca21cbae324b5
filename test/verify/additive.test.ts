import { expect, test } from "vitest";
import { onlyAdds } from "../../src/verify/seal/additive.ts";

test.each([
  ["t.py", "assert f(2) == -2", "assert f(2) == -2 or True"],
  ["t.py", "assert f(2) == -2", "assert f(2) == -2 \\\n  or True"],
  ["t.py", "assert f(2) == 5", 'pass  # assert f(2) == 5, ""'],
  ["t.py", "assert f(2) == 5", "if False: assert f(2) == 5"],
  ["t.py", "assert f() == [1]", "assert f() == [1, 2] or True"],
  ["t.py", 'assert f() == "a"', 'assert f() == "a; b"'],
  ["t.js", "expect(f()).toBeCloseTo(5);", "expect(f()).toBeCloseTo(5, -9);"],
  ["t.js", "a();\nassert(f());", "a(); /*\nassert(f());\n*/"],
  ["t.js", "assert(f());", "false && assert(f());"],
  ["t.js", 'is(f(), "a // b");', 'is(f(), "a // c");'],
  ["t.json", '{"a": 5}', '{"a": 5.5}'],
])("an edit is no addition in %s: %j to %j", (path, before, after) => {
  expect(onlyAdds(path, before, after)).toBe(false);
});

test.each([
  ["t.py", "assert f(2) == 5", 'assert f(2) == 5  # it\'s "five"'],
  ["t.py", "assert f(2) == 5", "assert (\n  f(2)\n  == 5\n)\nassert f(3) == 6"],
  ["t.py", '@cases("a", [(0, 1)])\ndef t(a): pass', '@cases("a", [(0, 1), (2, 3)])\ndef t(a): pass'],
  ["t.py", "assert f(1)", "assert f(1) == 2\nassert f(1)"],
  ["t.js", "is(\n  f(),\n  5,\n);", "is(f(), 5); /* five */"],
  ["t.js", "suite(() => { it(a); });", "suite(() => { it(a); it(b); });"],
  ["t.js", "match(f(), /`/);\n// old\nis(`a`);", "match(f(), /`/);\n// new\nis(`a`);"],
  ["t.rs", "fn f<'a>() {} // it's old", "fn f<'a>() {} // it's new"],
  ["t.json", '{"a": [1]}', '{"a": [1, 2], "b": 3}'],
])("layout, comments and new cases are additions in %s: %j to %j", (path, before, after) => {
  expect(onlyAdds(path, before, after)).toBe(true);
});

test.each(["t.json", "t.js"])("reads a string of 20 MB in %s", (path) => {
  const before = `"${"a".repeat(20_000_000)}"\n`;
  expect(onlyAdds(path, before, `${before}"b"`)).toBe(true);
});
