// Follows the plan's commands to the scripts and settings that do the checking. The product that they check is left out.

import { posix } from "node:path";
import { isCode, isFixture, isManifest, isTest } from "../../ecosystems/paths.ts";
import { combine } from "../../ecosystems/registry.ts";
import { unixText } from "../../platform/text.ts";
import { foldersWith, SCRIPTS } from "../../shell/called.ts";
import { type Call, follow, type Line, type Reading } from "../../shell/follow.ts";
import type { NamedFile } from "../../shell/named-files.ts";
import { EXECUTABLE_MODE, LINK_MODE, type Tree } from "../../workspace/tree.ts";
import { Imports } from "../imports.ts";
import { commandsIn, foldersIn, mentionsIn, privateModules } from "./helpers.ts";

export interface Reach extends Reading {
  /** Scripts and configuration files that the commands execute or load. */
  files: Set<string>;
  words: Set<string>;
}

const RECIPES = combine(({ commands }) => commands?.recipes);
const PRODUCT = /^((lib|dist|app|cmd|examples?)\/|(bin\/)?(index|main|cli|app|server)\b)|(^|\/)src\//;
const TOOL_FOLDER = /(^|\/)\.?(scripts?|ci|tools?|tasks|config|hack|build|github)\//i;
const TOOL_NAME = /(test|check|lint|verify|build|spec|setup|install|config|run)[^/]*$/i;
const SETTINGS = /(^|\/)\.\w|\.(json|ya?ml|toml|ini)$/;
const SHELL_SCRIPT = /\.(ba|z)?sh$/;

const isRunner = ([program = ""]: readonly string[]): boolean =>
  Object.hasOwn(RECIPES, program) || SCRIPTS.some(({ runners }) => runners.exec(program)?.[0] === program);

/** `follow`, on a commit. Git gives files in batches, so it reads again until it has had all that it asked for. */
export async function readingOf(tree: Tree, lines: readonly Line[], isWide = false): Promise<Reading> {
  const texts = new Map<string, string>();
  const has = (path: string): boolean =>
    path === "." || tree.files.has(path) || tree.paths.some((one) => one.startsWith(`${path}/`));
  for (;;) {
    const wanted = new Set<string>();
    const read = (path: string, links = 0): string => {
      if (tree.files.has(path) && !texts.has(path)) wanted.add(path);
      const text = texts.get(path) ?? "";
      const isLink = tree.files.get(path)?.mode === LINK_MODE && links < 8;
      return isLink ? read(posix.join(posix.dirname(path), text), links + 1) : text;
    };
    const reading = follow(lines, { has, read, paths: tree.paths }, isWide);
    if (wanted.size === 0) return reading;
    const found = await tree.texts(wanted);
    // An empty script is still a file that runs.
    for (const path of wanted) texts.set(path, unixText(found.get(path) ?? "") || "\n");
  }
}

/** All that runs with the network: `setup`, the project's install scripts, and what they call. */
export async function setupReachOf(tree: Tree, setup: string | null): Promise<Reach> {
  const lines = [{ folder: ".", text: setup ?? "" }];
  for (const kind of setup === null ? [] : SCRIPTS) {
    const manifests = await tree.texts(foldersWith(kind, tree).map((folder) => posix.join(folder, kind.manifest)));
    for (const [path, manifest] of manifests)
      for (const [name, text] of Object.entries(kind.read(manifest)))
        if (kind.onInstall.includes(name)) lines.push({ folder: posix.dirname(path), text });
  }
  const reach = await reachOf(tree, lines);
  return { ...reach, scripts: new Set([...SCRIPTS.flatMap(({ onInstall }) => onInstall), ...reach.scripts]) };
}

/** What `lines` run: the files that they name, then the helpers of those, then the commands that those start. */
export async function reachOf(tree: Tree, lines: readonly Line[]): Promise<Reach> {
  const reading = await readingOf(tree, lines, true);
  // The reader knows only part of a task runner's language, so every line of its files is taken to run.
  const recipes = Object.entries(RECIPES).flatMap(([program, pattern]) =>
    reading.calls.some(({ words }) => words.includes(program)) ? tree.paths.filter((path) => pattern.test(path)) : [],
  );
  const recipeLines = [...(await tree.texts(recipes))].flatMap(([path, text]) =>
    text.split("\n").map((line) => ({ folder: posix.dirname(path), text: line.replace(/^[\s@+-]*/, "") })),
  );
  const possible = await readingOf(tree, recipeLines, true);
  const manifests = await tree.texts(
    SCRIPTS.flatMap((kind) => foldersWith(kind, tree).map((one) => posix.join(one, kind.manifest))),
  );
  const isShipped = (path: string, cwd: string): boolean => {
    const own = posix.relative(cwd, path);
    const bin = /"bin":\s*(\{[^}]*|\[[^\]]*|"[^"]*")/.exec(manifests.get(posix.join(cwd, "package.json")) ?? "");
    return (PRODUCT.test(own) && !SHELL_SCRIPT.test(own)) || Boolean(bin?.[0].includes(`${own}"`));
  };
  const isSealed = ({ path, use }: NamedFile, { cwd, within, caller }: Call, isRead: boolean): boolean => {
    if (use === "sourced") return true;
    if (isShipped(path, cwd)) return /test|check|lint/.test(path) || (use !== "run" && SETTINGS.test(path));
    // What a test runs, what is handed to a tool, and a program whose output is examined are most often the product.
    const isRunByTest = within === "file" && caller?.files.some((file) => isTest(file.path));
    const isExamined = isRunByTest || (isRead && (within === "file" || !SHELL_SCRIPT.test(path)));
    if (use === "loaded" || (use === "run" && !isExamined)) return true;
    return TOOL_FOLDER.test(path) || TOOL_NAME.test(path) || (use === "given" && SETTINGS.test(path));
  };
  const named = [
    ...reading.calls.flatMap((call) => call.files.filter((file) => isSealed(file, call, call.isRead))),
    ...possible.calls.flatMap((call) => call.files.filter((file) => isSealed(file, call, true))),
  ].map(({ path }) => path);
  const isScript = (path: string): boolean =>
    SHELL_SCRIPT.test(path) ||
    tree.files.get(path)?.mode === EXECUTABLE_MODE ||
    (isCode(path) && TOOL_FOLDER.test(path));
  const mayBeRun = (path: string): boolean =>
    isScript(path) && !isShipped(path, ".") && !isTest(path) && !isFixture(path);
  const files = new Set([...named, ...recipes, ...(reading.unfollowed.length > 0 ? tree.paths.filter(mayBeRun) : [])]);

  // The helpers that a script imports or mentions are sealed with it.
  const scripts = new Set(named.filter((path) => !isManifest(path) && !isTest(path)));
  const imports = await Imports.in(tree);
  const mayBeHelper = (path: string): boolean =>
    isCode(path) && !isShipped(path, ".") && !isTest(path) && !path.endsWith("__main__.py");
  const doubtful: { module: string; by: string | null }[] = reading.calls
    .flatMap((call) => call.files)
    .flatMap(({ path, use }) => (use === "given" && mayBeHelper(path) ? { module: path, by: null } : []));
  const toolFiles = tree.paths.filter((one) => TOOL_FOLDER.test(one) || SHELL_SCRIPT.test(one));
  const started: Line[] = [];
  const read = new Set<string>();
  do {
    for (const path of scripts) {
      if (read.has(path)) continue;
      read.add(path);
      const [folder, text = ""] = [posix.dirname(path), (await tree.texts([path])).get(path)];
      const isProgram = isCode(path) && !SHELL_SCRIPT.test(path);
      const isHelper = (one: string): boolean =>
        (folder !== "." && posix.dirname(one) === folder && !PRODUCT.test(one)) || (isProgram && mayBeRun(one));
      const imported = await imports.filesOf([[path, text]]);
      const folders = new Set(isProgram ? foldersIn(text, folder) : []);
      const listed = toolFiles.filter((one) => folders.has(posix.dirname(one)));
      const found =
        tree.files.get(path)?.mode === LINK_MODE
          ? [posix.join(folder, text)]
          : [...mentionsIn(text, folder), ...listed, ...imported].filter(isHelper);
      for (const one of found.filter((other) => tree.files.has(other) && !isManifest(other))) scripts.add(one);
      doubtful.push(...imported.filter(mayBeHelper).map((module) => ({ module, by: path })));
      for (const words of isProgram ? commandsIn(text).filter(isRunner) : [])
        started.push({ folder: ".", text: words.join(" ") });
    }
    const open = doubtful.filter(({ module }) => !scripts.has(module));
    for (const module of await privateModules(tree, imports, scripts, open)) scripts.add(module);
  } while (read.size < scripts.size);
  const unread = started.filter(({ text }) => !lines.some((line) => line.folder === "." && line.text === text));
  if (unread.length > 0) return reachOf(tree, [...lines, ...unread]);

  const calls = [...reading.calls, ...possible.calls];
  return {
    ...reading,
    files: new Set([...files, ...scripts]),
    scripts: new Set([...reading.scripts, ...possible.scripts]),
    words: new Set(
      calls.flatMap(({ words }) => words.flatMap((word) => [...word.split(/[\s=,]+/), posix.basename(word)])),
    ),
  };
}
