// Git's own subcommands are a closed set, so one that is not known to leave the files alone is taken to change them.
import known from "../../../config/plugin/shell.json" with { type: "json" };
import { CHANGES, type Effect, READS, UNTOLD } from "./effect.ts";

/** The words from Git's subcommand on. */
export function gitWords(args: readonly string[]): string[] {
  const start = args.findIndex((word, at) => !word.startsWith("-") && !/^-[Cc]$/.test(args[at - 1] ?? ""));
  return start < 0 ? [] : args.slice(start);
}

export function gitEffect(args: readonly string[]): Effect {
  const words = gitWords(args);
  const [command = "version"] = words;
  const line = words.join(" ");
  if (!known.gitRead.includes(command) && !new RegExp(known.gitListing).test(line)) {
    if (new RegExp(known.gitInspects).test(line)) return UNTOLD;
    return new RegExp(known.gitCommits).test(line) ? { kind: "commits" } : CHANGES;
  }
  if (words.some((word) => /^--out(?!put-ind)/.test(word))) return CHANGES;
  // A setting, a pager or an external diff can be any program.
  const isPlain = (word: string): boolean => /^([^-]|(-C|-P|--no-pager|--no-optional-locks|--version)$)/.test(word);
  const runsOthers = words.some((word) => /^(-\w*O|--op|--ext-diff)/.test(word));
  return runsOthers || !args.slice(0, args.length - words.length).every(isPlain) ? UNTOLD : READS;
}
