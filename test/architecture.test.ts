import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/platform/package.ts";

/** What each folder of src/ may import, besides `platform`. Each names only folders above it, so imports run one way. */
const MAY_IMPORT = {
  platform: [],
  campaign: [],
  journal: [],
  workspace: [],
  config: [],
  sandbox: [],
  syntax: [],
  ecosystems: ["syntax"],
  shell: ["ecosystems"],
  secrets: ["workspace", "ecosystems"],
  verify: ["campaign", "workspace", "sandbox", "syntax", "ecosystems", "shell", "secrets"],
  github: ["campaign", "workspace", "secrets"],
  tmux: ["workspace"],
  engines: ["campaign", "config", "sandbox", "tmux"],
  runtime: ["campaign", "journal", "workspace", "config", "sandbox", "verify", "tmux", "engines"],
  status: ["campaign", "journal", "workspace", "sandbox", "tmux", "verify", "runtime"],
  jobs: [
    "campaign",
    "workspace",
    "config",
    "sandbox",
    "ecosystems",
    "secrets",
    "verify",
    "github",
    "tmux",
    "engines",
    "runtime",
  ],
  conductor: [
    "campaign",
    "workspace",
    "config",
    "sandbox",
    "secrets",
    "verify",
    "github",
    "engines",
    "status",
    "runtime",
  ],
  observer: ["campaign", "workspace", "github", "tmux", "runtime", "conductor"],
  watchdog: ["campaign", "workspace", "config", "verify", "tmux", "runtime", "conductor"],
  plugin: ["campaign", "journal", "workspace", "sandbox", "shell", "verify"],
};
const ENTRY_FOLDERS = ["cli", "bin"];

const files = readdirSync(packagePath("src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
const source = (file) => readFileSync(packagePath("src", file), "utf8");
const folderOf = (file) => file.split("/")[0];

/** Relative imports come back as paths under src/, and packages by name. */
function importsIn(file, text) {
  const found = [...text.matchAll(/(?:\bfrom |\bimport\(|^import )"([^"]+)"/gm)].map(([, name]) => name);
  return found.map((name) => (name.startsWith(".") ? normalize(join(dirname(file), name)) : name));
}
const imports = new Map(files.map((file) => [file, importsIn(file, source(file))]));
const importsOf = (file) => imports.get(file) ?? [];

function reachedFrom(roots) {
  const reached = new Set(roots);
  for (const file of reached) for (const next of importsOf(file)) reached.add(next);
  return [...reached];
}

test("imports run one way", () => {
  const order = Object.keys(MAY_IMPORT);
  for (const [folder, allowed] of Object.entries(MAY_IMPORT))
    expect(order.slice(0, order.indexOf(folder))).toEqual(expect.arrayContaining(allowed));
  const wrong = files
    .filter((file) => !ENTRY_FOLDERS.includes(folderOf(file)))
    .flatMap((file) => {
      const allowed = [folderOf(file), "platform", ...MAY_IMPORT[folderOf(file)]];
      return importsOf(file).flatMap((other) =>
        files.includes(other) && !allowed.includes(folderOf(other)) ? [`${file} -> ${other}`] : [],
      );
    });
  expect(wrong).toEqual([]);
});

test("no file imports itself through others, not even for a type", () => {
  expect(files.filter((file) => reachedFrom(importsOf(file)).includes(file))).toEqual([]);
});

test("the campaign's rules reach no I/O, clock or randomness", () => {
  const reached = reachedFrom(files.filter((file) => folderOf(file) === "campaign"));
  expect(reached.filter((name) => !files.includes(name)).sort()).toEqual(["immer", "node:util", "zod"]);
  expect(
    reached.filter((file) => files.includes(file) && /Date\b|Math\.random|process\.|performance\./.test(source(file))),
  ).toEqual([]);
});

test("the verifier's findings and verdict reach no I/O, clock or randomness", () => {
  // An import of types alone is gone at run time.
  const loads = (file) =>
    importsOf(file).length > 0 ? importsIn(file, source(file).replace(/^import type [^;]*;/gm, "")) : [];
  const reached = new Set(files.filter((file) => /^verify\/(findings|verdict)\//.test(file)));
  for (const file of reached) for (const next of loads(file)) reached.add(next);
  const [ours, others] = [true, false].map((isOurs) => [...reached].filter((name) => files.includes(name) === isOurs));
  expect(others.sort()).toEqual(["node:crypto", "node:path", "zod"]);
  expect(ours.filter((file) => /Date\b|random\w*\(|process\.|performance\.|\bawait\b/.test(source(file)))).toEqual([]);
});

test("the observer and the watchdog cannot route", () => {
  const watchers = files.filter((file) => ["observer", "watchdog"].includes(folderOf(file)));
  expect(reachedFrom(watchers).filter((file) => /campaign-loop|real-world|^jobs\//.test(file))).toEqual([]);
  expect(watchers.filter((file) => /openJournal|new Journal/.test(source(file)))).toEqual([]);
});

test("every file is reached from a binary", () => {
  const reached = reachedFrom(files.filter((file) => folderOf(file) === "bin"));
  expect(files.filter((file) => !reached.includes(file))).toEqual([]);
});
