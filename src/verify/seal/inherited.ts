// A configuration may take its settings from a file of any name. This follows it there.

import { posix } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { at, strings, tomlTable } from "../../ecosystems/manifest.ts";
import {
  isConfiguration,
  isDependencyOutput,
  isFixture,
  isManifest,
  isProjectManifest,
} from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { ancestors } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";
import { filesMeantBy, Imports } from "../imports.ts";

export interface Inheritance {
  /** The files that a configuration extends or imports, at any depth. */
  files: Set<string>;
  /** Where each name of a repository's own package led, since its manifest can point the name elsewhere. */
  links: Map<string, { manifest: string; targets: string[] }>;
}

const SCRIPT_OR_YAML = /\.([cm]?[jt]s|ya?ml)$/;
const EXTENDS = /\b(?:extends|preset)["']?\s*[:(]\s*(\[[^\]]*\]|(?:-\s+\S+\s*)+|\S+)/g;
/** A configuration also imports the product by path, which stays free to change. */
const SETTINGS_NAME = /config|lint|preset/i;
const PARENT_KEYS = [
  "extends",
  "preset",
  "extend",
  "tool/ruff/extend",
  "eslintConfig/extends",
  "stylelint/extends",
  "jest/preset",
  "prettier",
];
const FOLDER_DEFAULTS = ["", "/tsconfig", "/jest-preset"];

/** `checkFiles` are those that the checks' commands name, such as the argument of `--project`. */
export async function inheritanceOf(tree: Tree, checkFiles: ReadonlySet<string>): Promise<Inheritance> {
  const own = tree.paths.filter((path) => !isFixture(path) && !ancestors(path).some(isDependencyOutput));
  const manifests = await tree.texts(own.filter(isProjectManifest));
  const named = [...checkFiles].filter((path) => SETTINGS_NAME.test(path) || /\.(json|toml|ya?ml)$/.test(path));
  const existing = (stems: readonly string[]): string[] =>
    stems
      .flatMap((stem) => FOLDER_DEFAULTS.flatMap((name) => filesMeantBy(stem + name, tree)))
      .filter((path) => !isManifest(path));

  const reader = await Imports.in(tree);
  const found: Inheritance = { files: new Set(), links: new Map() };
  for (let next = [...own.filter(isConfiguration), ...manifests.keys(), ...named]; next.length > 0; ) {
    const reached: string[] = [];
    for (const [path, text] of await tree.texts(next)) {
      const [parents, imports] = [parentsIn(path, text), await reader.of(path, text)];
      reached.push(...existing(parents.map((name) => posix.join(posix.dirname(path), name))));
      // A computed import may mean any settings in the configuration's folder, or in a folder of settings beside it.
      const near = imports.some(({ name }) => name === null) ? settingsNear(path, own) : [];
      const imported = imports.flatMap(({ files }) => files).filter((file) => SETTINGS_NAME.test(file));
      reached.push(...[...imported, ...near].filter((file) => !isManifest(file)));
      for (const name of [...parents, ...imports.flatMap(({ name }) => name ?? [])]) {
        const [owner] = collect(({ seal }) => seal?.resolvePackage?.(name, manifests));
        if (!owner) continue;
        const targets = [...new Set(existing(owner.stems))];
        found.links.set(name, { manifest: owner.manifest, targets });
        reached.push(...targets);
      }
    }
    next = [...new Set(reached)].filter((path) => !found.files.has(path));
    for (const path of next) found.files.add(path);
  }
  return found;
}

function settingsNear(path: string, paths: readonly string[]): string[] {
  const folder = posix.dirname(path);
  return paths.filter((other) => {
    const rest = other.slice(folder === "." ? 0 : folder.length + 1);
    return (folder === "." || other.startsWith(`${folder}/`)) && SETTINGS_NAME.test(rest.split("/")[0] ?? "");
  });
}

function parentsIn(path: string, text: string): string[] {
  if (SCRIPT_OR_YAML.test(path))
    return [...text.matchAll(EXTENDS)].flatMap(([, value = ""]) => value.match(/[\w@.][\w@./-]*/g) ?? []);
  const settings: unknown = path.endsWith(".toml") ? tomlTable(text) : parseJsonc(text);
  // Prettier's file may be nothing but the name of another.
  const values = [settings, ...PARENT_KEYS.map((key) => at(settings, ...key.split("/")))];
  return strings(values.flat());
}
