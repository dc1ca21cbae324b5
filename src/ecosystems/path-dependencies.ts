// Ways to read the dependencies that a manifest names by path. A script or a comment that mentions a path names none.
import type { Table } from "./manifest.ts";

export type PathReader = (manifest: string) => string[];

/** Every string that stands, at any depth, under a key that matches `keys`. */
export function stringsUnder(value: unknown, keys: RegExp, isUnder = false): string[] {
  if (typeof value === "string") return isUnder ? [value] : [];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => stringsUnder(inner, keys, isUnder || keys.test(key)));
}

export function underKeys(parse: (text: string) => Table, keys: RegExp): PathReader {
  return (text) => stringsUnder(parse(text), keys).map(asPath);
}

/** The first group of each match of `pattern`, for a manifest that is a program or XML. */
export function byPattern(pattern: RegExp): PathReader {
  return (text) =>
    [...text.replace(/<!--.*?-->|^\s*(#|\/\/).*?$/gms, "").matchAll(pattern)].map(([, path = ""]) =>
      asPath(path.replaceAll("\\", "/")),
    );
}

/** Drops a scheme such as `file:`, the name before it, and the glob by which a workspace lists its members. */
function asPath(specifier: string): string {
  return specifier.replace(/^(.*@ *)?(file|link|portal):(\/\/)?/, "").replace(/\/\*.*/, "");
}
