// Reading XML manifests and reports.
import { XMLParser } from "fast-xml-parser";
import { type Table, table } from "./manifest.ts";

/** Attributes start with "@". A document that does not parse counts as empty: its own tool will report it. */
export function xmlTable(text: string): Table {
  const options = { ignoreAttributes: false, attributeNamePrefix: "@", parseTagValue: false, processEntities: false };
  try {
    return table(new XMLParser({ ...options, ignoreDeclaration: true }).parse(text.replace(/^\uFEFF/, "")));
  } catch {
    return {};
  }
}

/** The elements that the names lead to, however many there are at each level. */
export function elements(node: unknown, ...names: string[]): Table[] {
  return names.reduce((found, name) => found.flatMap((one) => one[name] ?? []).map(table), [table(node)]);
}

/** One line for each value, with the names that lead to it, such as `build/plugins/plugin/version: 3`. */
export function xmlLines(node: unknown, path = ""): string[] {
  if (node === undefined) return [];
  if (Array.isArray(node)) return node.flatMap((item) => xmlLines(item, path));
  if (typeof node !== "object" || node === null) return [`${path}: ${String(node).replace(/\s+/g, " ")}`];
  return Object.entries(node).flatMap(([name, value]) => xmlLines(value, path ? `${path}/${name}` : name));
}

/** The parser's own decoding also expands entities that a document defines, and gives up on large reports. */
export function decodeXml(text: unknown): string {
  const entities: Record<string, string> = { lt: "<", gt: ">", quot: '"', apos: "'", amp: "&" };
  return String(text ?? "").replace(/&(lt|gt|quot|apos|amp);/g, (_, name) => entities[name] ?? "");
}
