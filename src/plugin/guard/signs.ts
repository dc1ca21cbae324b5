// Where the words of a program that is not known exactly say that it will write. The signs are in signs.json.
import signs from "../../../config/plugin/signs.json" with { type: "json" };
import { UNKNOWN } from "../../shell/script.ts";
import { folderOption, operandsOf, valuesOf } from "../../shell/wrappers.ts";
import { type Effect, UNTOLD, writes } from "./effect.ts";

/** The patterns see this much of a line or of code, which bounds their backtracking. */
const MAX_CHARS = 20_000;

const matches = (pattern: string, text: string, flags = "s"): boolean => new RegExp(pattern, flags).test(text);
const whole = (pattern: string): RegExp => new RegExp(`^(${pattern})$`);

export interface Surroundings {
  /** The script's here-documents. */
  inputs: readonly string[];
  /** Whether a word names a file or a folder. */
  isPath(word: string): boolean;
}

/** `isOwn` is a program of the project's, whose arguments may mean anything. */
export function effectBySigns(name: string, args: readonly string[], isOwn: boolean, around: Surroundings): Effect {
  const line = args.join(" ").slice(0, MAX_CHARS);
  const rowsOf = (table: Record<string, string>): string[] =>
    Object.entries(table).flatMap(([programs, pattern]) => (whole(programs).test(name) ? pattern : []));
  const isListedIn = (table: Record<string, string>): boolean =>
    rowsOf(table).some((pattern) => matches(pattern, line));
  const named = rowsOf(signs.writesTo).flatMap(
    (pattern) => new RegExp(pattern).exec(line)?.slice(1).filter(Boolean) ?? [],
  );
  // Other programs take the name of a format or a setting there.
  const outputs = valuesOf(args, whole(signs.outputOptions)).filter((value) => /^[^=,{]*[./\0][^=,{]*$/.test(value));
  const written = [
    ...valuesOf(args, /^--out-?[dD]ir$/),
    ...named.filter((path) => path !== "-"),
    ...(name === "unzip" ? [] : outputs),
  ];
  if (args.some((word) => whole(signs.rehearsingOptions).test(word)) || isListedIn(signs.rehearsesWith))
    return { level: "checks", written };

  const operands = operandsOf(args);
  const isInterpreter = whole(signs.interpreters).test(name);
  const verbs = isInterpreter ? [] : verbsOf(operands);
  const says = (kind: keyof typeof signs.verbs): boolean => verbs.some((verb) => whole(signs.verbs[kind]).test(verb));
  const isRunner = whole(signs.taskRunners).test(name);
  const folder =
    rowsOf(signs.folderOptions).flatMap((option) => valuesOf(args, whole(option)))[0] ?? folderOption(args);
  if (isListedIn(signs.writesLastOperand))
    return writes(operands.at(-1)?.replace(/^[\w@.-]{2,}:.*/, `/${UNKNOWN}`) ?? ".");
  if (isListedIn(signs.writesItsFolder) || (isRunner && says("generates") && !says("looks")))
    return args.some((word) => /^(-g|--global)$/.test(word)) ? UNTOLD : writes(folder, ...written);
  const rewrites =
    (!isInterpreter && args.some((word) => matches(signs.writingOptions, word))) ||
    (!isOwn && says("rewrites") && !says("looks"));
  if (rewrites || isListedIn(signs.writesItsOperands)) {
    const paths = withoutScript(name, args).filter(around.isPath);
    return writes(...(paths.length > 0 ? paths : [folder]), ...written);
  }
  if (matches(signs.commits, `${name} ${line}`)) return { level: "commits" };
  if (matches(signs.checks, `${name} ${line}`)) return { level: "checks", written };
  const code = isInterpreter ? [line, ...around.inputs].join("\n").slice(0, MAX_CHARS) : "";
  if (signs.writingCode.some((pattern) => matches(pattern, code, "i")) || isListedIn(signs.writingScripts))
    // Code that speaks of a place outside may write there, and only the comparison afterwards can tell.
    return matches(signs.elsewhere, code || line) ? UNTOLD : writes(".");
  return { level: says("looks") || says("checks") ? "checks" : "unknown", written };
}

/** The parts of the first few plain words, where a subcommand stands: `lint:fix` gives two. */
function verbsOf(operands: readonly string[]): string[] {
  return operands
    .filter((word) => /^:?[a-z][\w:-]*$/i.test(word))
    .slice(0, 3)
    .flatMap((word) => word.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])/))
    .map((part) => part.toLowerCase());
}

/** The operands, but for the script that sed and its like are given first, or after `-e`. */
function withoutScript(name: string, args: readonly string[]): string[] {
  if (!whole(signs.takesScript).test(name)) return operandsOf(args);
  const rest = args.filter((word, at) => word !== "" && !/^-\w*e$|^--expression$/.test(args[at - 1] ?? ""));
  return operandsOf(rest).slice(args.some((word) => /^-\w*e$|^--expression/.test(word)) ? 0 : 1);
}
