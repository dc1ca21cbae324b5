import { posix } from "node:path";

/** Each grammar, as @vscode/tree-sitter-wasm names it, with the endings of its files. */
const ENDINGS = {
  // Jest and Vitest write their snapshots as JavaScript.
  javascript: ["js", "cjs", "mjs", "jsx", "snap"],
  typescript: ["ts", "cts", "mts"],
  tsx: ["tsx"],
  python: ["py", "pyi"],
  rust: ["rs"],
  go: ["go"],
  java: ["java"],
  "c-sharp": ["cs"],
  cpp: ["c", "cc", "cpp", "cxx", "h", "hpp"],
  php: ["php"],
  ruby: ["rb"],
  bash: ["sh", "bash"],
};

export type Grammar = keyof typeof ENDINGS;

export function grammarOf(path: string): Grammar | undefined {
  const ending = posix.extname(path).slice(1).toLowerCase();
  return (Object.keys(ENDINGS) as Grammar[]).find((grammar) => ENDINGS[grammar].includes(ending));
}
