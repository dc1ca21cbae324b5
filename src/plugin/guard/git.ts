// Git's own subcommands are a closed set, so one that is not known to leave the files alone is taken to change them.
import known from "../../../config/plugin/shell.json" with { type: "json" };
import { UNKNOWN } from "../../shell/script.ts";
import { operandsOf, valuesOf } from "../../shell/wrappers.ts";
import { type Effect, READS, UNTOLD, writes } from "./effect.ts";

const TAKES_VALUE = /^(-[Ccb]|--(git-dir|work-tree|depth|branch|origin|reference))$/;

/** The words from Git's subcommand on. */
export function gitWords(args: readonly string[]): string[] {
  const start = args.findIndex((word, at) => !word.startsWith("-") && !TAKES_VALUE.test(args[at - 1] ?? ""));
  return start < 0 ? [] : args.slice(start);
}

/** The folder that Git works on. */
export const gitFolder = (args: readonly string[]): string =>
  valuesOf(args.slice(0, args.length - gitWords(args).length), /^(-C|--work-tree)$/).at(-1) ?? ".";

/** Its paths are from `gitFolder`. */
export function gitEffect(args: readonly string[]): Effect {
  const words = gitWords(args);
  const [command = "version"] = words;
  const line = words.join(" ");
  const [, first, second] = operandsOf(words.filter((_, at) => !TAKES_VALUE.test(words[at - 1] ?? "")));
  const outputs = valuesOf(
    words,
    /^(archive|format-patch)$/.test(command) ? /^(-o|--output.*)$/ : /^--out(p|pu|put)?$/,
  );
  if (outputs.length > 0) return writes(...outputs);
  if (command === "clone") return writes(second ?? `./${UNKNOWN}`);
  if (command === "init") return writes(first ?? ".");
  if (/^(worktree (add|remove)|bundle create) /.test(line)) return writes(second ?? ".");
  if (!known.gitRead.includes(command) && !new RegExp(known.gitListing).test(line)) {
    if (new RegExp(known.gitInspects).test(line)) return UNTOLD;
    return new RegExp(known.gitCommits).test(line) ? { level: "commits" } : writes(".");
  }
  // A setting, a pager or an external diff can be any program.
  const isPlain = (word: string): boolean => /^([^-]|(-C|-P|--no-pager|--no-optional-locks|--version)$)/.test(word);
  const runsOthers = words.some((word) => /^(-\w*O|--op|--ext-diff)/.test(word));
  return runsOthers || !args.slice(0, args.length - words.length).every(isPlain) ? UNTOLD : READS;
}
