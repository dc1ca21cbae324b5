// Follows the plan's commands through package scripts, Makefiles and shell scripts, to all that decides how they check.
import { posix } from "node:path";
import picomatch from "picomatch";
import { jsonTable, named, type Texts, table } from "../../ecosystems/ecosystem.ts";
import { INSTALL_SCRIPTS } from "../../ecosystems/node.ts";
import type { Tree } from "../../workspace/tree.ts";
import { isFixture } from "../paths.ts";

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
const RUNS_SCRIPTS = /\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all2?|concurrently|turbo|lerna|nx|wireit)\b|--run\b/;
/** Where each task runner keeps its commands. */
const RECIPES = {
  make: /(^|\/)(GNUmakefile|[Mm]akefile|[^/]*\.mk)$/,
  just: /^\.?[Jj]ustfile$/,
  task: /^[Tt]askfile\.ya?ml$/,
  rake: /^Rakefile$|\.rake$/,
  nox: /^noxfile\.py$/,
  ctest: /(^|\/)CMakeLists\.txt$/,
};
const PRODUCT = /^(\.\/)?((src|bin|lib|dist|app|cmd|examples?)\/|(index|main|cli|app|server)\b)/;
const TOOLING =
  /(^|\/)(\.?(scripts?|ci|tools?|tasks|config|hack|build)\/|[^/]*(test|check|lint|verify|build|spec|setup|install|config|run)[^/]*$)/i;

function wordsOf(text: string): string[] {
  return text.split(/[\s"'`=,;&|()<>]+/).filter(Boolean);
}

/** All that runs with the network: `setup`, the project's install scripts, and what they call. */
export async function setupReachOf(tree: Tree, setup: string | null): Promise<Reach> {
  const scripts = setup === null ? [] : installScripts(await packagesIn(tree));
  const reach = await reachOf(tree, [{ folder: ".", text: setup ?? "" }, ...scripts]);
  return { ...reach, scripts: new Set([...INSTALL_SCRIPTS, ...reach.scripts]) };
}

function packagesIn(tree: Tree): Promise<Texts> {
  return tree.texts(tree.paths.filter((path) => posix.basename(path) === "package.json" && !isFixture(path)));
}

function installScripts(manifests: Texts): Command[] {
  return packageScripts(manifests).filter(({ name }) => INSTALL_SCRIPTS.includes(name));
}

function packageScripts(manifests: Texts): (Command & { name: string })[] {
  return named(manifests, "package.json").flatMap(([path, text]) =>
    Object.entries(table(jsonTable(text).scripts)).map(([name, script]) => ({
      name,
      folder: posix.dirname(path),
      text: String(script),
    })),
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
  const available = packageScripts(await packagesIn(tree));
  const reach: Reach = {
    commands: [...roots],
    scripts: new Set(),
    files: new Set(),
    words: new Set(),
  };
  // The list grows while it is read. Each script and file joins it once.
  for (const command of reach.commands) {
    const words = wordsOf(command.text.replace(/\bnpm ci\b/g, "npm"));
    for (const word of words) reach.words.add(word);
    for (const name of RUNS_SCRIPTS.test(command.text)
      ? scriptsNamedBy(
          words,
          available.map((script) => script.name),
        )
      : []) {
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

/** With their `pre` and `post` scripts, whether or not those exist yet. */
function scriptsNamedBy(words: readonly string[], known: readonly string[]): string[] {
  const names = words.flatMap((word) => {
    const name = word === "t" ? "test" : word.replace(/^(npm|pnpm|yarn):/, "");
    if (!/^[\w:.-]+\*/.test(name)) return known.includes(name) ? [name] : [];
    return known.filter((script) => picomatch.isMatch(script, name));
  });
  return names.flatMap((name) => [name, `pre${name}`, `post${name}`]);
}
