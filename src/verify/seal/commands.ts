// Follows the plan's commands through package scripts, Makefiles and shell scripts, to all that decides how they check.

import { posix } from "node:path";
import type { Scripts } from "../../ecosystems/ecosystem.ts";
import { isFixture } from "../../ecosystems/paths.ts";
import { collect, combine } from "../../ecosystems/registry.ts";
import type { Tree } from "../../workspace/tree.ts";

export interface Command {
  /** Where it runs, relative to the root. */
  folder: string;
  text: string;
  /** The body of a script or Makefile, which runs the product under test as often as its own helpers. */
  isBody?: boolean;
}

export interface Reach {
  commands: Command[];
  /** Package scripts that run, in any package. */
  scripts: Set<string>;
  /** Scripts and configuration files that the commands execute or load. */
  files: Set<string>;
  words: Set<string>;
}

const INTERPRETER = /^(node|tsx|ts-node|bun|deno|zx|(ba|z|da)?sh|python[\d.]*|ruby|perl|php|source|\.)$/;
const LOADS =
  /^(-r|-c|-f|-p|--(require|import|config|project|loader|experimental-loader|file|setup\w*|reporter|test-reporter|env-file|ignore-path|rcfile))$/;
const WRAPPER = /^(\w+=.*|env|exec|time|cross-env|npx|c8|nyc|then|do|if|!|[@-]+)$/;
const RECIPES = combine(({ commands }) => commands?.recipes);
export const SCRIPTS = collect(({ commands }) => commands?.scripts);
const PRODUCT = /^(\.\/)?((src|bin|lib|dist|app|cmd|examples?)\/|(index|main|cli|app|server)\b)/;
const TOOLING =
  /(^|\/)(\.?(scripts?|ci|tools?|tasks|config|hack|build)\/|[^/]*(test|check|lint|verify|build|spec|setup|install|config|run)[^/]*$)/i;

export function wordsOf(text: string): string[] {
  return text.split(/[\s"'`=,;&|()<>]+/).filter(Boolean);
}

/** All that runs with the network: `setup`, the project's install scripts, and what they call. */
export async function setupReachOf(tree: Tree, setup: string | null): Promise<Reach> {
  const scripts =
    setup === null ? [] : (await scriptsIn(tree)).filter(({ name, kind }) => kind.onInstall.includes(name));
  const reach = await reachOf(tree, [{ folder: ".", text: setup ?? "" }, ...scripts]);
  return { ...reach, scripts: new Set([...SCRIPTS.flatMap(({ onInstall }) => onInstall), ...reach.scripts]) };
}

async function scriptsIn(tree: Tree): Promise<(Command & { name: string; kind: Scripts })[]> {
  const kindOf = (path: string): Scripts[] => SCRIPTS.filter(({ manifest }) => posix.basename(path) === manifest);
  const manifests = await tree.texts(tree.paths.filter((path) => kindOf(path).length > 0 && !isFixture(path)));
  return [...manifests].flatMap(([path, manifest]) =>
    kindOf(path).flatMap((kind) =>
      Object.entries(kind.read(manifest)).map(([name, text]) => ({ name, kind, text, folder: posix.dirname(path) })),
    ),
  );
}

/** The files of `tree` that the commands execute or load, as opposed to those that they merely examine. */
function filesNamedBy(commands: readonly Command[], tree: Tree): string[] {
  return commands.flatMap(({ folder, text, isBody }) => {
    const folders = [
      folder,
      ...[...text.matchAll(/\bcd +["']?([\w./-]+)/g)].map((match) => posix.join(folder, match[1] ?? "")),
    ];
    // A program whose output the command reads is being examined.
    const readsOutput = isBody || /[^|]\|[^|]|\$\(|`/.test(text);
    const words = text.split(/[;&|\n()`]+/).flatMap((statement) => executedWords(statement, readsOutput));
    return words
      .flatMap((word) => folders.map((from) => posix.join(from, word)))
      .flatMap((path) => [path, `${path}.js`].filter((name) => tree.files.has(name)));
  });
}

function executedWords(statement: string, readsOutput: boolean): string[] {
  const all = statement
    .trim()
    .replace(/^[@-]+/, "")
    .split(/\s+/)
    .map((word) => word.replace(/["']/g, ""));
  const words = all
    .slice(
      Math.max(
        0,
        all.findIndex((word) => !WRAPPER.test(word)),
      ),
    )
    .flatMap((word) => word.split("="));
  const loaded = words.filter((_, index) => LOADS.test(words[index - 1] ?? ""));
  const interpreter = words.findIndex(
    (word, index) => INTERPRETER.test(posix.basename(word)) && (word !== "." || index === 0),
  );
  const rest = interpreter < 0 ? [] : words.slice(interpreter + 1);
  const examines = rest.some((word) => ["-m", "--check", "-n"].includes(word));
  const script = examines
    ? undefined
    : rest.find((word, index) => !word.startsWith("-") && word !== "run" && !LOADS.test(rest[index - 1] ?? ""));
  const isSettings = (word: string): boolean => /(^|\/)\.\w|\.(json|ya?ml|toml|ini)$/.test(word);
  const isTooling = (word: string): boolean =>
    PRODUCT.test(word) ? /test|check|lint/.test(word) : !readsOutput || TOOLING.test(word);
  const module = rest[0] === "-m" ? `${rest[1]?.replaceAll(".", "/")}.py` : "";
  const program = words[0]?.includes("/") ? words[0] : "";
  return [
    ...[...loaded, module].filter((word) => TOOLING.test(word) || isSettings(word)),
    ...[program, script ?? ""].filter(isTooling),
  ];
}

export async function reachOf(tree: Tree, roots: readonly Command[]): Promise<Reach> {
  const available = await scriptsIn(tree);
  const reach: Reach = {
    commands: [...roots],
    scripts: new Set(),
    files: new Set(),
    words: new Set(),
  };
  // The list grows while it is read. Each script and file joins it once.
  for (const command of reach.commands) {
    const words = wordsOf(command.text);
    for (const word of words) reach.words.add(word);
    const known = available.map(({ name }) => name);
    const runners = SCRIPTS.filter((kind) => kind.runners.test(command.text));
    for (const name of runners.flatMap((kind) => kind.namedBy(words, known))) {
      if (reach.scripts.has(name)) continue;
      reach.scripts.add(name);
      reach.commands.push(...available.filter((script) => script.name === name));
    }
    const recipes = Object.entries(RECIPES).flatMap(([program, pattern]) =>
      words.includes(program) ? tree.paths.filter((path) => pattern.test(path)) : [],
    );
    const files = [...filesNamedBy([command], tree), ...recipes].filter((path) => !reach.files.has(path));
    for (const [path, text] of await tree.texts(files)) {
      reach.files.add(path);
      if (recipes.includes(path)) reach.commands.push({ folder: posix.dirname(path), text, isBody: true });
      else if (/\.(ba)?sh$/.test(path) || /^#!.*sh\b/.test(text))
        reach.commands.push({ folder: command.folder, text, isBody: true });
    }
  }
  return reach;
}
