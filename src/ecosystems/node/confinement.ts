// Whether JavaScript can get at the project's source in another way than by importing it.
import { isBuiltin } from "node:module";
import { at, jsonTable, table } from "../manifest.ts";
import type { Confinement, Sources } from "../warm.ts";

const HARMLESS_BUILTIN =
  /^(node:)?(assert|async_hooks|buffer|console|crypto|events|os|path|perf_hooks|process|querystring|stream|string_decoder|test|timers|url|util|zlib)(\/|$)/;
/** Packages that run programs, read files, or load and compile code. */
const REACHING_PACKAGE =
  /exec|spawn|shell|^zx$|fork|pty|worker|pool|piscina|(^|[-/])fs|glob|file|load|import|require|rewire|mock|proxyquire|jiti|^tsx$|^ts-|typescript|babel|swc|^vite$|rollup|webpack|esbuild|lint|playwright|puppeteer|electron|cli|^next$|nuxt|astro|containers/;
const REACHING_CODE =
  /\bimport\.meta\.glob|\b(import|require)(Actual|Mock)\b|\bnew Worker\b|\bgetBuiltinModule\b|\brequire\.context\b/;
/** These give code names that it does not import. */
const AUTO_IMPORT = /nuxt|unplugin|auto-?import/;

export async function confinementIn(tree: Sources): Promise<Confinement> {
  const manifests = await tree.texts(tree.paths.filter((path) => /(^|\/)package\.json$/.test(path)));
  const tables = [...manifests.values()].map(jsonTable);
  const own = new Set(tables.map((manifest) => at(manifest, "name")));
  const declared = tables.flatMap((manifest) =>
    ["dependencies", "devDependencies", "peerDependencies"].flatMap((key) => Object.entries(table(at(manifest, key)))),
  );
  const foreign = new Set(
    declared.flatMap(([name, version]) =>
      own.has(name) || /^(workspace|file|link):/.test(String(version)) ? [] : name,
    ),
  );
  const hasAutoImports = [...foreign].some((name) => AUTO_IMPORT.test(name));
  return {
    isConfined: (path, text) => !hasAutoImports && !/(^|\/)(dist|build|out)\//.test(path) && !REACHING_CODE.test(text),
    isHarmless(name) {
      if (isBuiltin(name)) return HARMLESS_BUILTIN.test(name);
      const owner = name.match(/^(@[^/]+\/)?[^/]+/)?.[0] ?? "";
      return (foreign.has(owner) || owner === "@jest/globals") && !REACHING_PACKAGE.test(owner);
    },
  };
}
