import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { expect, onTestFinished, test } from "vitest";
import { instrument } from "../../../src/ecosystems/node/instrument.ts";
import { parse } from "../../../src/syntax/parse.ts";
import { applied, patchOf } from "../../../src/verify/proof/patch.ts";

const SOURCE = `"use strict"
const log = []
const box = { size: 2, grow() { return this.size * 3 + 1 } }
const named = (by = 4) => by
function run(items) {
  let sum = 0
  outer: for (let at = 0; at < items.length; at++) {
    for (const step of [1, 2]) {
      if (step > 1) continue outer
      else sum += items[at]
    }
  }
  if (sum > 100) log.push("big")
  else log.push(\`small \${sum - 1}\`)
  const [first, ...rest] = items.map((item) => item * 2).sort()
  switch (first) { case 2: log.push(rest); default: log.push((box.grow)()) }
}
run([3, 1, ...[5]])
JSON.stringify([log, named.name, named()])
`;
const mutantOf = ([from, text], index) => {
  const start = SOURCE.indexOf(from);
  return { id: index + 1, start, end: start + from.length, text };
};
const switchesFor = async (mutants) =>
  instrument([{ path: "a.js", text: SOURCE, root: await parse("javascript", SOURCE), mutants }]);

test("with one mutant on, the instrumented code does what that replacement does", async () => {
  const mutants = [
    ["size * 3", "size - 3"],
    // The replacement binds less tightly than what it replaces.
    ["this.size * 3", "0 || this.size"],
    ["by = 4", "by = 5"],
    ["4) =>", "6) =>"],
    ["sum = 0", "sum = 200"],
    ["at < items.length", "at < 1"],
    ["[1, 2]", "[]"],
    ["step > 1", "!(step > 1)"],
    ["continue outer", "{}"],
    ["sum += items[at]", ";"],
    ["sum - 1", "sum + 1"],
    [".sort()", ""],
    ["log.push(rest); ", ""],
    ["box.grow)", "box.toString)"],
    ["3, 1, ", "1, "],
    ["...[5]", "[5]"],
  ].map(mutantOf);
  const { texts, switched } = await switchesFor(mutants);
  const run = (id) => runInNewContext(`${texts.get("a.js")}`, { __oms: (asked) => asked === id });
  expect(run(0)).toBe(runInNewContext(SOURCE));
  // These two alter a function that is named by a top-level declaration.
  expect(mutants.filter(({ id }) => !switched.includes(id)).map(({ text }) => text)).toEqual(["by = 5", "6) =>"]);
  for (const mutant of mutants.filter(({ id }) => switched.includes(id)))
    expect(run(mutant.id), mutant.text).toBe(runInNewContext(applied(SOURCE, [mutant])));
});

test("git applies a patch, whatever the file's name and line endings", () => {
  const folder = mkdtempSync(join(tmpdir(), "oms-patch-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const long = "1\n2\n3\n4\nx\n5\n6\n7\n8\n";
  for (const [path, text, replacement] of [
    ["a.js", long, "y"],
    ["a.js", long, "y\nz"],
    ["a.js", "x", ""],
    ["a.js", "1\nx\n2", "y"],
    ["prix à payer.js", "\uFEFF🧾\r\nx\r\n", "y"],
    ['a"\tb.js', "x\n", "y"],
  ]) {
    const mutant = { start: text.indexOf("x"), end: text.indexOf("x") + 1, text: replacement };
    writeFileSync(join(folder, path), text);
    execFileSync("git", ["apply"], { cwd: folder, input: patchOf({ path, text }, mutant), stdio: "pipe" });
    expect(readFileSync(join(folder, path), "utf8")).toBe(text.replace("x", replacement));
  }
});
