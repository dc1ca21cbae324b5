// Manifests mix what a worker may change with what decides how it is checked. This finds changes to the second part.
import { posix } from "node:path";
import sealed from "../../../config/verify/manifests.json" with { type: "json" };
import { at, jsonTable, strings, type Table, table, tomlTable } from "../../ecosystems/ecosystem.ts";
import { DEPENDENCY_TABLES, PNPM_MEMBERS } from "../../ecosystems/node.ts";

export interface Scope {
  /** Package scripts that the checks run. */
  scripts: ReadonlySet<string>;
  /** Package scripts that run during setup. */
  installScripts: ReadonlySet<string>;
  /** Every word of the checks' commands, and so every tool. */
  words: ReadonlySet<string>;
  /** Packages that the base takes from a registry. */
  registryPackages: ReadonlySet<string>;
  /** Hosts of the operator's registries. */
  hosts: readonly string[];
}

export interface PartChange {
  /** Lines of a diff. */
  lines: string[];
  /** It decides what runs during setup, with the network, so it is not even tried before the operator approves. */
  install: boolean;
}

/** Values by label. */
type Facts = Record<string, unknown>;
type Parts = (text: string, scope: Scope) => { check?: Facts; install?: Facts };

const FOREIGN_SPEC = /^(?!workspace:|catalog:|jsr:)(.*[:/]|\.|.*\.t(ar\.)?gz$)/;
const FOREIGN_REQUIREMENT = /^(?!-[rc] |-e \.(\[|$)|--hash)(-|\.|\/|[^;#]*(:\/\/| @ |\.whl\b))/;
const PYTHON_TOOL = /^(pytest|pluggy|mypy|ruff|flake8|pylint|pyright)(?![a-z]|[-_]extensions)/i;

export function isTool(name: string, { words }: Scope): boolean {
  const programs: Record<string, string | undefined> = sealed.programs;
  return words.has(name) || words.has(programs[name] ?? name);
}

const packageJson: Parts = (text, scope) => {
  const json = jsonTable(text);
  const dependencies = DEPENDENCY_TABLES.flatMap((name) => Object.entries(table(json[name])));
  const specs = (wanted: (name: string, spec: string) => boolean): Facts =>
    Object.fromEntries(
      dependencies
        .filter(([name, spec]) => wanted(name, String(spec)))
        .map(([name, spec]) => [`dependency ${name}`, spec]),
    );
  const name = String(json.name ?? "");
  const programs = typeof json.bin === "string" ? [posix.basename(name)] : Object.keys(table(json.bin));
  return {
    check: {
      ...pick(json, [
        ...sealed.packageJson.check,
        ...[...scope.scripts]
          .filter((script) => !scope.installScripts.has(script))
          .map((script) => `scripts/${script}`),
      ]),
      ...specs((dependency) => isTool(dependency, scope)),
    },
    install: {
      ...pick(json, [...sealed.packageJson.install, ...[...scope.installScripts].map((script) => `scripts/${script}`)]),
      ...specs((_, spec) => FOREIGN_SPEC.test(spec)),
      ...Object.fromEntries(
        programs
          .filter((program) => scope.words.has(program))
          .map((program) => [`bin ${program}`, at(json.bin, program) ?? json.bin]),
      ),
      ...(scope.registryPackages.has(name) ? { name } : {}),
    },
  };
};

const requirements: Parts = (text) => {
  const lines = text.split("\n").map((line) => line.replace(/\s+#.*|\\$/, "").trim());
  return {
    check: listed(lines.filter((line) => PYTHON_TOOL.test(line))),
    install: listed(lines.filter((line) => FOREIGN_REQUIREMENT.test(line))),
  };
};

const pyproject: Parts = (text, scope) => {
  const toml = tomlTable(text);
  const lists = [
    at(toml, "project", "dependencies"),
    ...Object.values(table(at(toml, "project", "optional-dependencies"))),
    ...Object.values(table(toml["dependency-groups"])),
  ];
  const { check, install } = requirements(lists.flatMap(strings).join("\n"), scope);
  const used = Object.keys(table(toml.tool))
    .filter((tool) => scope.words.has(tool) && !/^(uv|poetry|pdm)$/.test(tool))
    .map((tool) => `tool/${tool}`);
  return {
    check: { ...check, ...pick(toml, [...sealed.pyproject.check, ...used]) },
    install: { ...install, ...pick(toml, sealed.pyproject.install) },
  };
};

const cargoToml: Parts = (text) => {
  const toml = tomlTable(text);
  const programs = Array.isArray(toml.bin) ? toml.bin.map(table) : [];
  const switches = programs.flatMap((program) =>
    ["test", "harness"].map((key) => [`bin ${program.name} ${key}`, program[key]]),
  );
  return {
    check: { ...pick(toml, sealed.cargo.check), ...Object.fromEntries(switches) },
    install: pick(toml, sealed.cargo.install),
  };
};

const ini: Parts = (text, { words }) => {
  const sections = text
    .split(/^(?=\[)/m)
    .filter(
      (section) => words.has("tox") || /^\[(tool:)?(pytest|flake8|mypy|coverage|pylint|pycodestyle)/.test(section),
    );
  return { check: Object.fromEntries(sections.map((section) => [section.split("\n")[0], section.trim()])) };
};

const PARTS: [RegExp, Parts][] = [
  [/(^|\/)package\.json$/, packageJson],
  [/(^|\/)pyproject\.toml$/, pyproject],
  [/(^|\/)Cargo\.toml$/, cargoToml],
  [/(^|\/)(setup\.cfg|tox\.ini)$/, ini],
  [/(requirements|constraints)[^/]*(\/[^/]*)?\.txt$/, requirements],
  [/(^|\/)go\.(mod|work)$/, (text) => ({ install: listed(text.split("\n").filter((line) => line.includes("=>"))) })],
  [/(^|\/)pnpm-workspace\.yaml$/, (text) => ({ install: listed(text.replace(PNPM_MEMBERS, "").split("\n")) })],
];

export function isMixed(path: string): boolean {
  return PARTS.some(([pattern]) => pattern.test(path));
}

/** `isNewPackage`: its own scripts and settings check nothing that the base has. */
export function changedParts(
  path: string,
  before: string,
  after: string,
  scope: Scope,
  isNewPackage: boolean,
): PartChange[] {
  const parts = PARTS.find(([pattern]) => pattern.test(path))?.[1];
  if (!parts) return [];
  const [old, current] = [parts(before, scope), parts(after, scope)];
  if (isNewPackage) delete current.install?.["build-system/build-backend"];
  return [
    { install: true, lines: diffFacts(old.install ?? {}, current.install ?? {}) },
    { install: false, lines: isNewPackage ? [] : diffFacts(old.check ?? {}, current.check ?? {}) },
  ].filter(({ lines }) => lines.length > 0);
}

function diffFacts(before: Facts, after: Facts): string[] {
  const show = (sign: string, label: string, value: unknown): string[] =>
    value === undefined ? [] : [`${sign}${label}${value === LISTED ? "" : `: ${JSON.stringify(value)}`}`];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .filter((label) => JSON.stringify(before[label]) !== JSON.stringify(after[label]))
    .flatMap((label) => [...show("-", label, before[label]), ...show("+", label, after[label])]);
}

const LISTED = "\0";

function listed(lines: readonly string[]): Facts {
  return Object.fromEntries(lines.filter((line) => line.trim()).map((line) => [line.trim(), LISTED]));
}

/** A path is keys joined by "/". */
function pick(root: Table, paths: readonly string[]): Facts {
  return Object.fromEntries(
    paths.map((path) => [
      path,
      path.startsWith("scripts/") ? at(root, "scripts", path.slice("scripts/".length)) : at(root, ...path.split("/")),
    ]),
  );
}
