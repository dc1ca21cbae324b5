// Ignored files in the operator's checkout that the failing checks name.
import { basename, join } from "node:path";
import { isDependencyOutput, isIncidentalOutput } from "../../ecosystems/paths.ts";
import { ancestors, isInside } from "../../platform/files.ts";
import { entriesOf, readPlainFile, statsOf, walk } from "../../platform/folders.ts";
import { redact } from "../../platform/redact.ts";
import { shellWord } from "../../platform/text.ts";
import type { Tree } from "../../workspace/tree.ts";
import { MAX_COPY_MIB } from "../access/copies.ts";
import { hasSensitiveName } from "../access/supplies.ts";
import type { Context } from "../context.ts";
import { wordPattern } from "./clues.ts";
import { createCommand, placeholderFor, type Suspect } from "./suspect.ts";

const MAX_STRAYS = 2000;
const MAX_DUMMIES = 50;
const MAX_SCANNED_BYTES = 1024 * 1024;
const ENV_FILE = /^\.env|\.env$|^\.dev\.vars$/;
const LOGIN_FILE = /rc$|^id_|\.(pem|p12|pfx|jks|gpg|tfstate|tfvars)$/;
const LOGIN_SETTING = /(token|secret|passw|key|credential)\w{0,40}["']?\]?\s*[=:]/i;
const BUILD_OUTPUT =
  /^(dist|build|_build|out|lib|esm|cjs|target|bin|obj|gen|generated|__generated__|\.next|\.nuxt|\.svelte-kit)$|\.(so|node|wasm|o|a)$|_pb2\.py$|\.(pb|gen|generated)\.\w+$/;
const TOOL_STATE = /^\.(git|oms|snow|claude|codex|oms\.json)$/;

export async function suspectFiles(context: Context, tree: Tree, text: string): Promise<Suspect[]> {
  const { checkout, plan, git } = context;
  const tracked = new Set(tree.paths.flatMap(ancestors));
  const strays = walk(checkout, (path) => tracked.has(path))
    .filter((path) => !tree.files.has(path) && !plan.copy.some((copy) => isInside(path, copy)))
    .filter((path) => !TOOL_STATE.test(basename(path)) && !isDependencyOutput(path) && !isIncidentalOutput(path))
    .slice(0, MAX_STRAYS)
    // A new folder may hold one ignored file among others that are merely untracked.
    .flatMap((path) => [
      path,
      ...(statsOf(join(checkout, path))?.isDirectory() ? walk(checkout, () => false, path).slice(0, 20) : []),
    ]);
  // A file that is merely untracked may be the very thing that the change adds.
  const listing = await git.optional(["check-ignore", "--no-index", "-z", "--stdin"], {
    workTree: checkout,
    input: strays.map((path) => `./${path}\0`).join(""),
  });
  const ignored = new Set(listing?.split("\0").flatMap((path) => path.slice(2) || []));
  return [...ignored]
    .filter((path) => !ancestors(path).some((folder) => ignored.has(folder)))
    .flatMap((path): Suspect[] => {
      // A loader skips a missing `.env` in silence, so the failure is about a variable that the file defines.
      const variables = definedIn(checkout, path).filter((name) => wordPattern(name).test(text));
      const isIn = (words: string): boolean =>
        mentions(words, path) || variables.some((name) => wordPattern(name).test(words));
      if (!isIn(text)) return [];
      const named = namedPaths(checkout, path, text);
      const standIn = [
        ...named.map((one) => createCommand(".", one)),
        ...variables.map((name) => `echo ${shellWord(`${name}=${placeholderFor(path)}`)} >> ./${shellWord(path)}`),
      ].join("\n");
      const common = { name: path, standIn, isIn };
      if (BUILD_OUTPUT.test(basename(path))) return [{ ...common, kind: "output", sensitive: false, setting: null }];
      const fits = (files: readonly string[]): boolean => sizeOf(checkout, files) <= MAX_COPY_MIB * 2 ** 20;
      const whole = filesAt(checkout, path);
      const files = fits(whole) ? whole : named.filter((one) => !one.endsWith("/"));
      if (files.length === 0 || !fits(files)) return [];
      const sensitive = files.some((file) => mayHoldSecret(checkout, file));
      return [
        { ...common, kind: "file", sensitive, setting: { key: "copy", values: files === whole ? [path] : files } },
      ];
    });
}

/** `path`, and what `text` names inside it. A folder ends in a slash. An import of a folder means its index file. */
export function namedPaths(root: string, path: string, text: string): string[] {
  if (!statsOf(join(root, path))?.isDirectory()) return [path];
  const isNamed = (name: string): boolean =>
    /^(index|__init__)\./.test(name) || wordPattern(name.replace(/(?<=.)\.\w+$/, "")).test(text);
  const inside = entriesOf(join(root, path)).filter(({ name }) => isNamed(name));
  return [`${path}/`, ...inside.flatMap(({ name }) => namedPaths(root, `${path}/${name}`, text))].slice(0, MAX_DUMMIES);
}

/** A name counts as part of a path or an import, and not as a word of prose. An import leaves the ending out. */
function mentions(text: string, path: string): boolean {
  const [name, stem] = [basename(path), basename(path).replace(/(?<=.)\.\w+$/, "")];
  if (!text.includes(stem)) return false;
  const [whole, bare] = [name, stem].map((word) => word.replace(/\W/g, "\\$&"));
  const forms = [
    name.includes(".") ? `(?<![\\w.-])${whole}(?![\\w-]|\\.\\w)` : `(?<![\\w.-])${whole}(/|: )`,
    `["'\`/]${bare}(["'\`]|$)`,
    `\\b(from|import|named) '?[\\w.]*(?<!\\w)${bare}\\b`,
  ];
  return new RegExp(forms.join("|"), "m").test(text);
}

function definedIn(checkout: string, path: string): string[] {
  const text = ENV_FILE.test(basename(path)) ? (readPlainFile(join(checkout, path), MAX_SCANNED_BYTES) ?? "") : "";
  return [...text.matchAll(/^\ufeff?\s*(?:export )?([A-Z_][A-Z\d_]{2,})\s*=/gm)].map(([, name = ""]) => name);
}

function filesAt(checkout: string, path: string): string[] {
  return statsOf(join(checkout, path))?.isDirectory() ? walk(checkout, () => true, path) : [path];
}

function sizeOf(checkout: string, files: readonly string[]): number {
  return files.reduce((sum, file) => sum + (statsOf(join(checkout, file))?.size ?? 0), 0);
}

/** A link, or a file too large to read through, counts as one that may. */
function mayHoldSecret(root: string, path: string): boolean {
  const name = basename(path);
  if (ENV_FILE.test(name) || LOGIN_FILE.test(name) || hasSensitiveName(path)) return true;
  const text = readPlainFile(join(root, path), MAX_SCANNED_BYTES);
  return text === null || LOGIN_SETTING.test(text) || redact(text) !== text;
}
