// Manifests and lockfiles mix what a worker may change with what decides how it is checked. These find changes to the latter.
import { sha256 } from "../platform/digest.ts";
import { at, type Table, type Texts } from "./manifest.ts";
import { isUpgrade } from "./upgrades.ts";

export interface Scope {
  /** Package scripts that the checks run. */
  scripts: ReadonlySet<string>;
  /** Package scripts that run during setup. */
  installScripts: ReadonlySet<string>;
  /** Every word of the checks' commands, and so every tool. */
  words: ReadonlySet<string>;
  hasSetup: boolean;
  /** The base's manifests. */
  manifests: Texts;
  /** Hosts of the operator's registries. */
  hosts: readonly string[];
}

export interface PartChange {
  /** Lines of a diff. */
  lines: string[];
  /** It decides what runs during setup, with the network, so it is not even tried before the operator approves. */
  install: boolean;
  /** Packages from a registry only get higher versions. */
  isUpgrade?: boolean;
}

export interface FileChange {
  before: string;
  after: string;
  /** The file is in a new folder, so its scripts and settings check nothing that the base has. */
  isNew: boolean;
}

export type Compare = (change: FileChange, scope: Scope) => PartChange[];

/** Sealed values by label. */
export type Values = Record<string, unknown>;
export type Parts = (text: string, scope: Scope, isNew: boolean) => { check?: Values; install?: Values };

const LISTED = "\0";
export const PUBLIC_REGISTRY = /^(registry\.(npmjs\.org|yarnpkg\.com)|(files\.pythonhosted|pypi|rubygems)\.org)$/;
/** An address, a path or a protocol where a version would stand. */
const FOREIGN_SOURCE = /:\/\/| @ |: ?"([^"]*[:/]|\.)|"(git|path|url)":/;
const LOCAL_SOURCE = /["@ ](file|portal|exec):|\b(path|directory) = "/;

/** Compares the values that `parts` finds in the two versions. `versioned` matches the labels of packages' versions. */
export function byParts(parts: Parts, versioned?: RegExp): Compare {
  const isVersion = (line: string): boolean => Boolean(versioned?.test(line.slice(1))) && !FOREIGN_SOURCE.test(line);
  const withUpgradeApart = (change: PartChange): PartChange[] => {
    const lines = change.lines.filter(isVersion);
    if (!isUpgrade(lines)) return [change];
    const rest = change.lines.filter((line) => !isVersion(line));
    return [
      { ...change, lines: rest },
      { install: false, isUpgrade: true, lines },
    ];
  };
  return ({ before, after, isNew }, scope) => {
    const [old, current] = [parts(before, scope, isNew), parts(after, scope, isNew)];
    return [
      { install: true, lines: diffValues(old.install, current.install) },
      { install: false, lines: isNew ? [] : diffValues(old.check, current.check) },
    ]
      .flatMap(withUpgradeApart)
      .filter(({ lines }) => lines.length > 0);
  };
}

export function diffValues(before: Values = {}, after: Values = {}): string[] {
  const show = (sign: string, label: string, value: unknown): string[] =>
    value === undefined ? [] : [`${sign}${label}${value === LISTED ? "" : `: ${JSON.stringify(value)}`}`];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .filter((label) => JSON.stringify(before[label]) !== JSON.stringify(after[label]))
    .flatMap((label) => [...show("-", label, before[label]), ...show("+", label, after[label])]);
}

/** Lines as values, whose order does not matter. */
export function listed(lines: readonly string[]): Values {
  return Object.fromEntries(lines.filter((line) => line.trim()).map((line) => [line.trim(), LISTED]));
}

/** Lines as values, whose order matters. */
export function inOrder(lines: readonly string[]): Values {
  return {
    ...listed(lines),
    "digest of the lines in order": lines.length > 0 ? sha256(lines.join("\n")).slice(0, 16) : undefined,
  };
}

/** For a manifest that is a program. Lines that match `free` only name a package, which is sealed if it is a tool. */
export function byLines({ free, tools }: { free: RegExp; tools: RegExp }): Compare {
  return byParts((text) => {
    // A comment is dropped only if nothing in it could run, were it inside a string.
    const lines = text
      .split("\n")
      .map((line) => line.trim())
      .filter((line) => !/^((#|\/\/)[\w\s.,:-]*)?$/.test(line));
    const packages = lines.filter((line) => free.test(line)).map((line) => line.replace(/,$/, ""));
    return {
      check: listed(packages.filter((line) => tools.test(line))),
      install: inOrder(lines.filter((line) => !free.test(line))),
    };
  });
}

/** The values at `paths`, each of which is keys joined by "/". */
export function pick(root: Table, paths: readonly string[]): Values {
  return Object.fromEntries(paths.map((path) => [path, at(root, ...path.split("/"))]));
}

export function hostsIn(text: string): string[] {
  return [...text.matchAll(/:\/\/(?:[^\s/@"']*@)?([^\s/"']+)/g)].map((match) => match[1] ?? "");
}

/** Whether a host is a public registry, one of the operator's, or one that the lockfile already used as such. */
export function registryTest(lockfile: string, { hosts }: Scope): (host: string) => boolean {
  const used = lockfile.split("\n").filter((line) => /resolved|tarball|registry/.test(line) && !line.includes("git"));
  const known = new Set([...hosts, ...hostsIn(used.join("\n"))]);
  return (host) => known.has(host) || PUBLIC_REGISTRY.test(host);
}

/** For a lockfile: the new lines that take a package from anywhere but a registry. Lines that match `harmless` never do. */
export function byForeignSources(harmless = /^\s*#/): Compare {
  return ({ before, after }, scope) => {
    const isRegistry = registryTest(before, scope);
    const old = new Set(before.split("\n"));
    const isForeign = (line: string): boolean => LOCAL_SOURCE.test(line) || !hostsIn(line).every(isRegistry);
    const foreign = after.split("\n").filter((line) => !old.has(line) && !harmless.test(line) && isForeign(line));
    return foreign.length > 0 ? [{ install: true, lines: foreign.map((line) => `+${line.trim()}`) }] : [];
  };
}
