import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";

/** A plain copy of a tree-sitter node, which needs no freeing. */
export interface SyntaxNode {
  /** The grammar's name for it, or a token's own text. What the parser skipped is "ERROR", and what it made up "MISSING". */
  type: string;
  /** Its role in its parent, such as "condition". */
  field: string | null;
  /** Offsets in the parsed string. */
  start: number;
  end: number;
  text: string;
  children: SyntaxNode[];
}

const MAX_CHARS = 2_000_000;
/** Keeps every recursive walk well within the stack. */
const MAX_DEPTH = 500;
/** Recovering from errors can take quadratic time. Work is bounded, not time, so the result is the same on any machine. */
const MAX_PROGRESS_REPORTS_PER_CHAR = 0.25;

// The runtime finds its .wasm file beside itself, so it is loaded from node_modules and not bundled.
const PACKAGE = "@vscode/tree-sitter-wasm";
const fromPackages = createRequire(import.meta.url);
const parsers = new Map<string, Promise<TreeSitter.Parser>>();
let started: Promise<void> | undefined;

/** `grammar` is named as in @vscode/tree-sitter-wasm. Null when the text is past a limit. Syntax errors are nodes of the tree. */
export async function parse(grammar: string, text: string): Promise<SyntaxNode | null> {
  if (text.length > MAX_CHARS) return null;
  const loading = parsers.get(grammar) ?? loadParser(grammar);
  parsers.set(grammar, loading);
  const parser = await loading;
  let reportsLeft = 1000 + text.length * MAX_PROGRESS_REPORTS_PER_CHAR;
  // Otherwise the parser would resume a parse that was cancelled.
  parser.reset();
  const tree = parser.parse(text, null, { progressCallback: () => --reportsLeft < 0 });
  if (!tree) return null;
  const cursor = tree.walk();
  try {
    return copy(cursor, text, 0);
  } finally {
    cursor.delete();
    tree.delete();
  }
}

export function childOf(node: SyntaxNode | undefined, field: string): SyntaxNode | undefined {
  return node?.children.find((child) => child.field === field);
}

export function isComment({ type }: SyntaxNode): boolean {
  return type.endsWith("comment");
}

export function isError({ type }: SyntaxNode): boolean {
  return type === "ERROR" || type === "MISSING";
}

async function loadParser(grammar: string): Promise<TreeSitter.Parser> {
  // Optimising a grammar takes longer than parsing the files of a usual change.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  const { Language, Parser }: typeof TreeSitter = fromPackages(PACKAGE);
  started ??= Parser.init();
  await started;
  const language = await Language.load(fromPackages.resolve(`${PACKAGE}/wasm/tree-sitter-${grammar}.wasm`));
  return new Parser().setLanguage(language);
}

function copy(cursor: TreeSitter.TreeCursor, source: string, depth: number): SyntaxNode | null {
  if (depth > MAX_DEPTH) return null;
  const { startIndex: start, endIndex: end, currentFieldName: field } = cursor;
  const type = start === end && cursor.nodeIsMissing ? "MISSING" : cursor.nodeType;
  const children: SyntaxNode[] = [];
  if (cursor.gotoFirstChild()) {
    do {
      const child = copy(cursor, source, depth + 1);
      if (!child) return null;
      children.push(child);
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }
  return { type, field, start, end, text: source.slice(start, end), children };
}
