// The scripts and the sealed parts of package.json.
import { posix } from "node:path";
import picomatch from "picomatch";
import { groupBy } from "../../platform/lists.ts";
import { shellWord } from "../../platform/text.ts";
import type { Scripts } from "../ecosystem.ts";
import { at, jsonTable, named, strings, type Table, table, yamlTable } from "../manifest.ts";
import { type Parts, pick, type Scope, type Values } from "../sealed-parts.ts";
import { scriptFolders } from "./workspaces.ts";

export const DEPENDENCY_TABLES = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
export const INSTALL_SCRIPTS = [
  "preinstall",
  "install",
  "postinstall",
  "prepublish",
  "preprepare",
  "prepare",
  "postprepare",
];

const CHECK_KEYS =
  "jest mocha ava tap vitest c8 nyc babel eslintConfig eslintIgnore prettier xo standard stylelint tsd wireit config".split(
    " ",
  );
const INSTALL_KEYS = ["packageManager", "allowScripts"];
/** The labels of the sealed parts that hold versions of packages. */
export const VERSIONED = /^(dependency \S+|packageManager): /;
const FOREIGN_SPEC = /^(?!workspace:|catalog:|jsr:)(.*[:/]|\.|.*\.t(ar\.)?gz$)/;

/** Packages whose program has another name. */
const PROGRAMS: Record<string, string | undefined> = {
  typescript: "tsc",
  "@biomejs/biome": "biome",
  "@playwright/test": "playwright",
  "jest-cli": "jest",
  "npm-run-all": "run-s",
  "npm-run-all2": "run-s",
};

/** Wireit keeps a script's command under a key of its own, with the scripts that run first, such as "../core:build". */
function wireitScript(task: unknown): string {
  const first = strings([at(task, "dependencies")].flat().map((one) => at(one, "script") ?? one)).map((name) =>
    name.replace(/^(\.[^:]*):/, "--prefix $1 "),
  );
  return ["wireit", ...first.map((name) => `npm run ${name}`), ...strings([at(task, "command")])].join(" && ");
}

export const scripts: Scripts = {
  manifest: "package.json",
  read(text) {
    const json = jsonTable(text);
    const own = Object.entries(table(json.scripts)).map(([name, run]) => [name, String(run)]);
    const wired = Object.entries(table(json.wireit))
      .filter(([name]) => (at(json, "scripts", name) ?? "wireit") === "wireit")
      .map(([name, task]) => [name, wireitScript(task)]);
    return Object.fromEntries([...own, ...wired]);
  },
  write(text, replacements) {
    const json = jsonTable(text);
    return JSON.stringify({ ...json, scripts: { ...table(json.scripts), ...replacements } }, null, 2);
  },
  runners: /\b(npm(?! ci\b)|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|turbo|lerna|nx|wireit)\b|--run\b/,
  namedBy(words, known) {
    const names = words.flatMap((word, index) => {
      if (word === "ci" && words[index - 1] === "npm") return [];
      const name = word === "t" ? "test" : word.replace(/^(npm|pnpm|yarn):/, "");
      if (!/^[\w:.-]+\*/.test(name)) return known.includes(name) ? [name] : [];
      return known.filter((script) => picomatch.isMatch(script, name));
    });
    // A candidate could add the `pre` or `post` script, so they count before they exist.
    return names.flatMap((name) => [name, `pre${name}`, `post${name}`]);
  },
  foldersOf: scriptFolders,
  asScript: (line) => `npm exec --call ${shellWord(line)}`,
  onInstall: INSTALL_SCRIPTS,
};

/** Whether the checks run this package's program. */
export function isTool(name: string, { words }: Scope): boolean {
  return words.has(name) || words.has(PROGRAMS[name] ?? name);
}

function dependenciesOf(json: Table): [string, unknown][] {
  return DEPENDENCY_TABLES.flatMap((name) => Object.entries(table(json[name])));
}

/** Each override with the path to its package, such as `jest>chalk`. npm nests the steps of a path, and the others join them. */
function overridesIn(overrides: unknown, path = "override"): [string, unknown][] {
  return Object.entries(table(overrides)).flatMap(([key, spec]): [string, unknown][] =>
    typeof spec !== "object" ? [[`${path}>${key.replace(/\s/g, "")}`, spec]] : overridesIn(spec, `${path}>${key}`),
  );
}

const namesTool = (path: string, scope: Scope): boolean =>
  (path.match(/(?<![\w.-])@[\w.-]+\/[\w.-]+|[\w.-]+/g) ?? []).some((name) => isTool(name, scope));

/** With "-", pnpm leaves a package out. */
const isForeign = (spec: string): boolean => FOREIGN_SPEC.test(spec) || spec === "-";

/** Picks sealed values among packages' specs. A package may stand in several tables, and each of its specs counts. */
function specsAmong(all: readonly [string, unknown][]): (wanted: (name: string, spec: string) => boolean) => Values {
  return (wanted) => {
    const chosen = all.filter(([name, spec]) => wanted(name, String(spec)));
    const byName = [...groupBy(chosen, ([name]) => name)];
    return Object.fromEntries(
      byName.map(([name, specs]) => [`dependency ${name}`, [...new Set(specs.map(([, spec]) => spec))].join(" and ")]),
    );
  };
}

/** A workspace's package with such a name would be installed in place of the registry's. */
function isFromRegistry(name: string, { manifests }: Scope): boolean {
  const packages = named(manifests, "package.json").map(([, text]) => jsonTable(text));
  return (
    packages.flatMap(dependenciesOf).some(([other]) => other === name) && !packages.some((json) => json.name === name)
  );
}

export const sealedParts: Parts = (text, scope) => {
  const json = jsonTable(text);
  const { overrides: pnpmOverrides, ...pnpm } = table(json.pnpm);
  // An override chooses a version as a dependency does, so it is sealed where a dependency would be.
  const overrides = [json.overrides, json.resolutions, pnpmOverrides].flatMap((one) => overridesIn(one));
  const specs = specsAmong([...dependenciesOf(json), ...overrides]);
  const scriptsNamed = (names: readonly string[]): Values =>
    Object.fromEntries(names.map((script) => [`scripts/${script}`, at(json, "scripts", script)]));
  const name = String(json.name ?? "");
  const programs = typeof json.bin === "string" ? [posix.basename(name)] : Object.keys(table(json.bin));
  return {
    check: {
      ...pick(json, CHECK_KEYS),
      ...scriptsNamed([...scope.scripts].filter((script) => !scope.installScripts.has(script))),
      ...specs((path) => namesTool(path, scope)),
    },
    install: {
      ...pick(json, INSTALL_KEYS),
      ...(Object.keys(pnpm).length > 0 && { pnpm }),
      ...scriptsNamed([...scope.installScripts]),
      ...specs((_, spec) => isForeign(spec)),
      ...Object.fromEntries(
        programs
          .filter((program) => scope.words.has(program))
          .map((program) => [`bin ${program}`, at(json.bin, program) ?? json.bin]),
      ),
      ...(isFromRegistry(name, scope) ? { name } : {}),
    },
  };
};

/** pnpm's catalogs and overrides hold versions, and are sealed as a manifest's are. Every other key is a setting. */
export const workspaceParts: Parts = (text, scope) => {
  const { packages, catalog, catalogs, overrides, ...settings } = yamlTable(text);
  const listed = [["", catalog], ...Object.entries(table(catalogs))].flatMap(([group, entries]) =>
    Object.entries(table(entries)).map(([name, spec]): [string, unknown] => [`${group}${group && ":"}${name}`, spec]),
  );
  const specs = specsAmong([...listed, ...overridesIn(overrides)]);
  return {
    // The name of a catalog, which stands before the colon, is no package.
    check: specs((path) => namesTool(path.replace(/^[^>]*:/, ""), scope)),
    install: { ...settings, ...specs((_, spec) => isForeign(spec)) },
  };
};
