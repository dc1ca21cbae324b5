import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/base/package.ts";

/** What each folder of src/ may import, besides `base`. Each names only folders above it, so imports run one way. */
const MAY_IMPORT = {
  base: [],
  journal: [],
  workspace: [],
  config: [],
  verify: ["workspace"],
  github: ["workspace"],
  tmux: ["workspace"],
  campaign: ["verify", "github"],
  engines: ["campaign", "config"],
  status: ["campaign", "journal", "workspace", "tmux", "verify"],
  loop: ["campaign", "journal", "workspace", "config", "verify", "github", "tmux", "engines"],
  companions: ["campaign", "workspace", "github", "tmux", "engines", "loop"],
  capabilities: ["campaign", "workspace", "config", "engines", "status", "loop", "companions"],
  plugin: ["journal", "workspace", "verify"],
};
const ENTRY_FOLDERS = ["cli", "bin"];

const files = readdirSync(packagePath("src"), { recursive: true }).filter((file) => file.endsWith(".ts"));
const source = (file) => readFileSync(packagePath("src", file), "utf8");
const folderOf = (file) => file.split("/")[0];

/** Relative imports come back as paths under src/, and packages by name. */
function importsOf(file) {
  const found = [...source(file).matchAll(/(?:\bfrom |\bimport\(|^import )"([^"]+)"/gm)].map(([, name]) => name);
  return found.map((name) => (name.startsWith(".") ? normalize(join(dirname(file), name)) : name));
}

function reachedFrom(roots) {
  const reached = new Set(roots);
  for (const file of reached) if (files.includes(file)) for (const next of importsOf(file)) reached.add(next);
  return [...reached];
}

test("imports run one way", () => {
  const order = Object.keys(MAY_IMPORT);
  for (const [folder, allowed] of Object.entries(MAY_IMPORT))
    expect(order.slice(0, order.indexOf(folder))).toEqual(expect.arrayContaining(allowed));
  const wrong = files
    .filter((file) => !ENTRY_FOLDERS.includes(folderOf(file)))
    .flatMap((file) => {
      const allowed = [folderOf(file), "base", ...MAY_IMPORT[folderOf(file)]];
      return importsOf(file).flatMap((other) =>
        files.includes(other) && !allowed.includes(folderOf(other)) ? [`${file} -> ${other}`] : [],
      );
    });
  expect(wrong).toEqual([]);
});

test("the campaign's rules reach no I/O, clock or randomness", () => {
  const reached = reachedFrom(files.filter((file) => folderOf(file) === "campaign"));
  expect(reached.filter((name) => !files.includes(name)).sort()).toEqual(["immer", "node:util", "zod"]);
  expect(
    reached.filter((file) => files.includes(file) && /Date\b|Math\.random|process\.|performance\./.test(source(file))),
  ).toEqual([]);
});

test("the observer and the watchdog cannot route", () => {
  const companions = files.filter((file) => folderOf(file) === "companions");
  expect(reachedFrom(companions).filter((file) => /campaign-loop|real-world|loop\/jobs/.test(file))).toEqual([]);
  expect(companions.filter((file) => /openJournal|new Journal/.test(source(file)))).toEqual([]);
});

test("every file is reached from a binary", () => {
  const reached = reachedFrom(files.filter((file) => folderOf(file) === "bin"));
  expect(files.filter((file) => !reached.includes(file))).toEqual([]);
});
