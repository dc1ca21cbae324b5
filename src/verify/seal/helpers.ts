// A check script in another language than the shell's cannot be followed, so its text is searched for what it uses.
import { posix } from "node:path";
import { isCode, isManifest, isTest } from "../../ecosystems/paths.ts";
import { ancestors, isInside } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Imports } from "../imports.ts";

const ENDINGS = ["", ".js", ".ts", ".cjs", ".mjs", ".py"];
/** Plain strings that follow each other, as in `join("tools", "a.js")` or `Path("tools") / "a.sh"`. */
const STRINGS = /(?:["'`](?:[\w./-]+ )*[\w./-]+(?:["'`]|\$?\{)[\s,/+)]*)+/g;
const MAX_JOINED = 5;
/** A call such as `execSync("npm run lint")` or `run(["make", "lint"])`, up to the end of its plain words. */
const STARTS_PROCESS = /(?:(?:exec|spawn|run|system|call)\w*[( ][\s[]*["'`]|\$`)([a-z][\w\s:./,"'`[-]*)/g;

/** The words of each run of strings. */
const runsIn = (text: string): string[][] => [...text.matchAll(STRINGS)].map(([run]) => run.match(/[\w./-]+/g) ?? []);
const placesOf = (name: string, folder: string): string[] => [folder, "."].map((from) => posix.join(from, name));

/** The files that the strings of a program in `folder` may mean, from there or from the root, alone or joined. */
export function mentionsIn(text: string, folder: string): string[] {
  const names = runsIn(text).flatMap((words) =>
    words.flatMap((_, at) =>
      words.slice(at, at + MAX_JOINED).map((_, more) => words.slice(at, at + more + 1).join("/")),
    ),
  );
  return [...new Set(names)].flatMap((name) => ENDINGS.flatMap((ending) => placesOf(name + ending, folder)));
}

/** The folders that a program in `folder` names without naming a file in them, and of which it may run every script. */
export function foldersIn(text: string, folder: string): string[] {
  const names = runsIn(text).map((words) => words.join("/").replace(/\/+$/, ""));
  return names.filter((name) => /\w/.test(name)).flatMap((name) => placesOf(name, folder));
}

/** The words of each command that a program seems to start. */
export function commandsIn(text: string): string[][] {
  return [...text.matchAll(STARTS_PROCESS)].map(([, words = ""]) => words.match(/[\w:./-]+/g) ?? []);
}

/**
 * The modules that serve the check scripts alone. Neither its name nor its place tells such a module from the product,
 * but the product has other users. `imported` has the modules in doubt, each with the script that uses it.
 */
export async function privateModules(
  tree: Tree,
  imports: Imports,
  scripts: ReadonlySet<string>,
  imported: readonly { module: string; by: string | null }[],
): Promise<string[]> {
  // Where there is no test, the scripts are the tests, and what they import is the product.
  if (imported.length === 0 || !tree.paths.some((path) => isCode(path) && isTest(path))) return [];
  const others = [
    ...(await tree.texts(tree.paths.filter((path) => (isCode(path) || isManifest(path)) && !scripts.has(path)))),
  ];
  /** Whether one of `users` uses this file, or a file in this folder. */
  const isUsed = async (place: string, users: typeof others): Promise<boolean> => {
    const { name, base, dir } = posix.parse(place);
    const word = /^(index|__init__|mod)$/.test(name) ? posix.basename(dir) : name;
    for (const [path, text] of users.filter(([path, text]) => path !== place && text.includes(word))) {
      // A test may start the program by its name, and a manifest may give it as the entry point.
      const namesIt = text.includes(base) || (dir !== "" && text.includes(`${posix.basename(dir)}.${name}`));
      if (namesIt && tree.files.has(place) && (isTest(path) || isManifest(path))) return true;
      if ((await imports.filesOf([[path, text]])).some((file) => isInside(file, place))) return true;
    }
    return false;
  };
  const tests = others.filter(([path]) => isTest(path));
  const found: string[] = [];
  for (const { module, by } of imported) {
    // A script that has tests may be the program itself, and a package that has tests is the product as a whole.
    const folder = ancestors(module).find((one) => !isInside(by ?? "", one));
    let isProduct = await isUsed(module, others);
    for (const place of [by, folder]) isProduct ||= Boolean(place && (await isUsed(place, tests)));
    if (!isProduct) found.push(module);
  }
  return found;
}
