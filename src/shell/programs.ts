// What is known of a program by its name. The lists are in config/verify/commands.json, and in each ecosystem.
import known from "../../config/verify/commands.json" with { type: "json" };
import { collect } from "../ecosystems/registry.ts";
import { programName } from "./wrappers.ts";

export type Phrase = readonly string[];

export const phrases = (list: string): Phrase[] => list.split(", ").map((phrase) => phrase.split(" "));

const INERT = known.inert.split(" ");
const STATIC = collect(({ commands }) => commands?.staticChecks).map((phrase) => phrase.split(" "));
export const INSTALLERS = collect(({ install }) => install?.installers);
export const PROGRAMS = collect(({ commands }) => commands?.programs);
export const [TESTS, TYPES] = [phrases(known.tests), phrases(known.types)];
const KNOWN = new Set([...PROGRAMS, ...[...TESTS, ...TYPES, ...STATIC].map(([program]) => program), "git", "find"]);

/** A program without its ending, its version and its folder, which may be unknown. */
export const nameOf = (word = ""): string =>
  programName(word).replace(/^\0+(?=.)|\.(sh|bash|phar|[cm]?[jt]s)$|(?<=.)@.*/g, "");

/** Whether it is one of the shell's own commands or a file tool, which run nothing else. */
export const isInert = ([program = ""]: readonly string[]): boolean => INERT.includes(program);

export const isKnown = ([program]: readonly string[]): boolean => KNOWN.has(nameOf(program));

export const isInstall = (words: readonly string[]): boolean =>
  INSTALLERS.some(({ command }) => words.join(" ").match(command)?.index === 0);

/** The words by which a command is known to build or lint, and to run no test. */
export function staticCheckOf([program, ...args]: readonly string[]): Phrase | undefined {
  const words = [nameOf(program), ...args.filter((word) => !word.startsWith("+"))];
  return STATIC.find((phrase) => phrase.every((word, at) => (at === 0 ? nameOf(word) : word) === words[at]));
}
