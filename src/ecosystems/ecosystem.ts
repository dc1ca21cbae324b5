import { parse as parseToml } from "smol-toml";

/** File contents by path, relative to the repository's root. */
export type Texts = ReadonlyMap<string, string>;

export interface Project {
  has(path: string): boolean;
  /** Empty for a file that is missing. */
  read(path: string): string;
  /** The first four levels, without dependency folders. */
  paths: readonly string[];
}

export interface Detected {
  setup: string | null;
  checks: { name: string; run: string }[];
}

/** What OMS knows about one package manager's install command. */
export interface Installer {
  /** Matches the command inside a `setup`. */
  command: RegExp;
  needed(manifests: Texts): boolean;
  /** Downloads packages and runs none of their code, so it alone may have the registry's token. */
  download(manifests: Texts): string;
  /** Brings the lockfile in line with the manifests, and runs no package's code. */
  relock?(manifests: Texts): string | null;
  /** Runs after the install. It may fail. */
  finish?: string;
  /** Builds again, offline, what the install built from the project's own code. */
  rebuild?(manifests: Texts): string;
}

export type Table = Record<string, unknown>;

export function table(value: unknown): Table {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Table) : {};
}

export function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

export function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((inner, key) => table(inner)[key], value);
}

/** A manifest that does not parse counts as empty here: its own tool will report it. */
export function jsonTable(text = ""): Table {
  try {
    return table(JSON.parse(text.replace(/^\uFEFF/, "")));
  } catch {
    return {};
  }
}

export function tomlTable(text = ""): Table {
  try {
    return parseToml(text);
  } catch {
    return {};
  }
}

/** The files inside `folder`, by their paths from there. */
export function within(texts: Texts, folder: string): Texts {
  if (folder === ".") return texts;
  const inside = [...texts].filter(([path]) => path.startsWith(`${folder}/`));
  return new Map(inside.map(([path, text]) => [path.slice(folder.length + 1), text]));
}

export function named(texts: Texts, name: string): [path: string, text: string][] {
  return [...texts].filter(([path]) => path === name || path.endsWith(`/${name}`));
}
