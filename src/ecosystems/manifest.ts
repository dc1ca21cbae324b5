// Reading manifests, whose shape nobody has checked.
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";

/** File contents by path, relative to the repository's root. */
export type Texts = ReadonlyMap<string, string>;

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
const lenient =
  (parse: (text: string) => unknown) =>
  (text = ""): Table => {
    try {
      return table(parse(text.replace(/^\uFEFF/, "")));
    } catch {
      return {};
    }
  };

export const jsonTable = lenient(JSON.parse);
export const jsoncTable = lenient(parseJsonc);
export const tomlTable = lenient(parseToml);
export const yamlTable = lenient((text) => parseYaml(text, { merge: true, logLevel: "error" }));

/** The files inside `folder`, by their paths from there. */
export function within(texts: Texts, folder: string): Texts {
  if (folder === ".") return texts;
  const inside = [...texts].filter(([path]) => path.startsWith(`${folder}/`));
  return new Map(inside.map(([path, text]) => [path.slice(folder.length + 1), text]));
}

export function named(texts: Texts, name: string): [path: string, text: string][] {
  return [...texts].filter(([path]) => path === name || path.endsWith(`/${name}`));
}
