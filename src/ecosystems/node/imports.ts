import { posix } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { childOf, type SyntaxNode } from "../../syntax/parse.ts";
import { partsOf } from "../../syntax/walk.ts";
import { beside, fromSyntax, type Import, type ImportReader, inSourceFolder, literalOf } from "../imports.ts";
import { at, strings, table } from "../manifest.ts";

const LOADER = /^(import|require|require\.resolve|import\.meta\.resolve)$/;
const ENDINGS = ["js", "jsx", "cjs", "mjs", "ts", "tsx", "cts", "mts", "json", "vue", "svelte"];
const SCRIPT_BLOCK = /<script\b[^>]*>([\s\S]*?)<\/script>|^---$([\s\S]*?)^---$/gm;

function importsAt(node: SyntaxNode, path: string, parent: SyntaxNode | undefined): Import[] {
  const isCall = node.type === "call_expression" && LOADER.test(childOf(node, "function")?.text ?? "");
  const source = isCall ? partsOf(childOf(node, "arguments"))[0] : childOf(node, "source");
  if (!source) return [];
  const name = literalOf(source);
  const statement = (isCall && parent ? parent : node).text;
  if (name === null) return [{ name, places: [], statement }];
  // "@/" and "~/" are the usual aliases of a source folder. TypeScript imports `a.ts` as `a.js`.
  const place = /^\.\.?(\/|$)/.test(name) ? beside(path, name) : /^[@~#]\//.test(name) && inSourceFolder(name.slice(2));
  return [{ name, places: place ? [place, place.replace(/\.[cm]?jsx?$/, "")] : [], statement }];
}

function aliasesIn(tsconfig: string): [name: string, place: string][] {
  const { baseUrl, paths } = table(at(parseJsonc(tsconfig.replace(/^\uFEFF/, "")), "compilerOptions"));
  return Object.entries({ ...table(paths), ...(baseUrl ? { "*": at(paths, "*") ?? ["*"] } : {}) }).flatMap(
    ([name, places]) =>
      strings(places).map((place): [string, string] => [name, posix.join(String(baseUrl ?? "."), place)]),
  );
}

export const imports: ImportReader = {
  endings: ENDINGS.flatMap((ending) => [`.${ending}`, `/index.${ending}`]),
  aliases: { files: /(^|\/)[jt]sconfig[^/]*\.json$/, read: aliasesIn },
  read(path, text) {
    const isComponent = /\.(vue|svelte|astro)$/.test(path);
    const code = isComponent ? [...text.matchAll(SCRIPT_BLOCK)].map(([, a, b]) => a ?? b).join("\n") : text;
    return fromSyntax(isComponent || /\.[cm]?ts$/.test(path) ? "typescript" : "tsx", importsAt)(path, code);
  },
};
