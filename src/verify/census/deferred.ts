// The census reaches a runner through variables such as PYTHONPATH. A check may set one only where it is unset, as
// `PYTHONPATH ?= src` and dotenv do, and our value would keep it from doing so. Such a variable is then left out of the
// check's environment, and the wrappers in config/verify/attach add our part just before the runner starts.

import { posix } from "node:path";
import type { Check } from "../../campaign/verification.ts";
import type { Env } from "../../platform/programs.ts";
import { nameOf } from "../../shell/programs.ts";
import type { Tree } from "../../workspace/tree.ts";
import { reachOf } from "../seal/commands.ts";

const COMMENT = /^\s*(#|\/\/).*/gm;

/** A default can be given in any number of ways, so every mention counts but an assignment that holds no condition. */
function mayGiveDefault(text: string, name: string): boolean {
  const assignments = new RegExp(`(?<!\\$\\{)\\b${name} *[:+]?=(?!=)("[^"\\n]*"|\\S*)`, "g");
  const rest = text
    .replace(COMMENT, "")
    .replace(assignments, (_, value) => (new RegExp(`\\{${name}:?[-=][^}]`).test(value) ? name : ""));
  return new RegExp(`\\b${name}\\b`).test(rest);
}

/** These take the variables that are unset from `.env`, or from a file that they are given. */
const LOADS_ENV_FILE = /^(dotenvx?|pipenv)$/;

/** The proof runs one check on one tree hundreds of times. */
const known = new WeakMap<Tree, Map<string, Promise<string>>>();

/** The census's variables, without those to which the check may give a default. */
export async function withDeferral(env: Env, { run, cwd = "." }: Check, tree: Tree): Promise<Env> {
  const texts = known.get(tree) ?? new Map<string, Promise<string>>();
  const key = `${cwd}\0${run}`;
  const reached = texts.get(key) ?? textReachedBy(run, cwd, tree);
  known.set(tree, texts.set(key, reached));
  const text = await reached;
  // A wrapper finds our part of NAME in OMS_NAME.
  const deferred = Object.keys(env).filter((name) => `OMS_${name}` in env && mayGiveDefault(text, name));
  const kept = Object.entries(env).filter(([name]) => !deferred.includes(name));
  return { ...Object.fromEntries(kept), OMS_DEFERRED: deferred.join(" ") };
}

/** The commands that a check runs, and the scripts and settings that they read. */
async function textReachedBy(run: string, folder: string, tree: Tree): Promise<string> {
  const { calls, commands, files } = await reachOf(tree, [{ folder, text: run }]);
  const envFiles = calls
    .filter(({ words }) => words.some((word) => LOADS_ENV_FILE.test(nameOf(word))))
    .flatMap(({ cwd, words }) => [".env", ...words].map((word) => posix.join(cwd, word)));
  const textsOf = async (paths: Iterable<string>): Promise<string> =>
    [...(await tree.texts(paths)).values()].join("\n");
  // Each assignment in such a file is a default, so it is written here as make would write one.
  const loaded = (await textsOf(envFiles)).replace(/^(?:export )?(\w+)=/gm, "$1?=");
  return [...commands.map(({ text }) => text), await textsOf(files), loaded].join("\n");
}
