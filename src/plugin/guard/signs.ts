// What the words of an unfamiliar program say that it will do. Command lines share their verbs and long options, so
// these need no name of a program. Short options mean something else in each, and are listed by program.
import signs from "../../../config/plugin/signs.json" with { type: "json" };
import { UNKNOWN } from "./commands.ts";
import { CHANGES, type Effect, operandsOf } from "./effect.ts";

/** A subcommand is among the first few plain words, as in `aws s3 rm` or `docker compose -f a.yml up`. */
const MAX_SUBCOMMANDS = 3;
/** The patterns for code see this much of it, which bounds their backtracking. */
const MAX_CODE_CHARS = 20_000;

const matches = (pattern: string, text: string, flags = ""): boolean => new RegExp(pattern, flags).test(text);
const isOneOf = (pattern: string, word: string): boolean => matches(`^(${pattern})$`, word);

/** `inputs` are the script's here-documents. */
export function effectBySigns(name: string, args: readonly string[], inputs: readonly string[]): Effect {
  const outputs = outputsOf(args);
  const line = args.join(" ");
  const isListedIn = (table: Record<string, string>): boolean =>
    Object.entries(table).some(([programs, pattern]) => isOneOf(programs, name) && matches(pattern, line, "s"));
  if (args.some((word) => isOneOf(signs.rehearsingOptions, word)) || isListedIn(signs.rehearsesWith))
    return { kind: "checks", outputs };
  if (name.includes(UNKNOWN) || isListedIn(signs.writesWith)) return CHANGES;
  if (args.some((word) => matches(signs.writingOptions, word))) return CHANGES;
  if (matches(signs.commits, `${name} ${line}`)) return { kind: "commits" };
  if (matches(signs.checks, `${name} ${line}`)) return { kind: "checks", outputs };
  const code = [...args.filter((word) => /[\s(]/.test(word)), ...inputs].join("\n").slice(0, MAX_CODE_CHARS);
  if (signs.writingCode.some((pattern) => matches(pattern, code, "i"))) return CHANGES;
  // A program whose own options were understood has no subcommand to read.
  const verb = isOneOf(signs.withoutSubcommands, name) ? null : verbOf(name, args);
  return verb === "changes" ? CHANGES : { kind: verb ? "checks" : "unknown", outputs };
}

type Verb = "looks" | "changes" | "checks";

/** The first word that is a verb decides: the program's name, its script's, or a subcommand. */
function verbOf(name: string, args: readonly string[]): Verb | null {
  const operands = operandsOf(args);
  const script = isOneOf(signs.interpreters, name) ? /([\w-]+)(\.\w+)+$/.exec(operands[0] ?? "")?.[0] : undefined;
  const subcommands = operands.filter((word) => /^:?[a-z][\w:-]*$/i.test(word)).slice(0, MAX_SUBCOMMANDS);
  const words = [name, ...(script ? [script] : []), ...subcommands];
  const at = words.findIndex((word) => verbIn(word) !== null);
  // `migrate status` only reports.
  return at < 0 ? null : isOneOf(signs.reports, words[at + 1] ?? "") ? "looks" : verbIn(words[at] ?? "");
}

/** In this order, so that `format:check` looks and `lint:fix` changes. */
function verbIn(word: string): Verb | null {
  const parts = word.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])/).map((part) => part.toLowerCase());
  const verbs = ["looks", "changes", "checks"] as const;
  return verbs.find((verb) => parts.some((part) => isOneOf(signs.verbs[verb], part))) ?? null;
}

/** The files that options such as `-o` and `--out-dir` name. Some programs take the name of a format there. */
function outputsOf(args: readonly string[]): string[] {
  return args.flatMap((word, at) => {
    const [option = "", ...attached] = word.split("=");
    if (!isOneOf(signs.outputOptions, option)) return [];
    const value = attached.length > 0 ? attached.join("=") : (args[at + 1] ?? "");
    return matches(signs.notAFile, value) ? [] : [value];
  });
}
