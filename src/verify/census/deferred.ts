// The census reaches a runner through variables such as PYTHONPATH. A project may set one only where it is unset, as
// `PYTHONPATH ?= src` and dotenv do, and our value would keep it from doing so. Such a variable is then left out of the
// check's environment, and the wrappers in config/verify/attach add our part just before the runner starts.
import type { Tree } from "../../workspace/tree.ts";

type Env = Record<string, string>;

/** In the shell, make, JavaScript and a file of variables. Git and JavaScript both read this pattern. */
const defaultOf = (name: string): string =>
  `\\$\\{${name}:?[-=][^}]|${name} *(\\?=|\\?\\?|\\|\\|)|-z "?\\$\\{?${name}|^${name}=`;

/** The proof runs one tree hundreds of times. */
const searches = new WeakMap<Tree, Promise<string>>();

/** The census's variables, without those to which `command` or a file of `tree` gives a default. */
export async function withDeferral(env: Env, command: string, tree: Tree): Promise<Env> {
  // A wrapper finds our part of NAME in OMS_NAME.
  const names = Object.keys(env).filter((name) => `OMS_${name}` in env);
  const search = searches.get(tree) ?? linesMatching(names.map(defaultOf).join("|"), tree);
  searches.set(tree, search);
  const text = `${await search}\n${command}`;
  const deferred = names.filter((name) => new RegExp(defaultOf(name), "m").test(text));
  const kept = Object.entries(env).filter(([name]) => !deferred.includes(name));
  return { ...Object.fromEntries(kept), OMS_DEFERRED: deferred.join(" ") };
}

async function linesMatching(pattern: string, { git, commit }: Tree): Promise<string> {
  const options = ["-hIE", "--no-line-number", "--no-column", "--no-color"];
  return (await git.optional(["grep", ...options, pattern, commit, "--", ":!*.md"])) ?? "";
}
