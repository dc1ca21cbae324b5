// The files of a repository that a command's words name, and what the command does with them.
import { posix } from "node:path";
import picomatch from "picomatch";
import type { Files } from "../ecosystems/ecosystem.ts";
import { isCode } from "../ecosystems/paths.ts";
import { isInert, nameOf, staticCheckOf } from "./programs.ts";
import { pathFrom, UNKNOWN } from "./script.ts";
import { programName, SHELL, type Unwrapped, valuesOf } from "./wrappers.ts";

/** Stands for the checkout's own path, so that `$PWD` and `$0` can be followed. */
export const ROOT = "/<root>";
export const INTERPRETER = /^(node|tsx|ts-node|bun|deno|zx|(ba|da|z|k)?sh|python[\d.]*|ruby|perl|php|source|\.)$/;
const LOADS = /^--(require|import|config|project|\S*loader|file|setup\S*|\S*reporter|env-file|ignore-path|rcfile)$/;
/** What an interpreter adds to the name of a program or of its folder. */
const ENTRY_POINTS = ["", ".ts", "/index.js", "/index.ts", "/__main__.py"];

export interface NamedFile {
  path: string;
  /** A `given` file is an argument of a program that may run it or only look at it. */
  use: "run" | "sourced" | "loaded" | "given";
}

/** The path from the root, or null for one that is unknown or lies outside. */
export function fromRoot(path: string): string | null {
  return path.includes(UNKNOWN) || !`${path}/`.startsWith(`${ROOT}/`) ? null : path.slice(ROOT.length + 1) || ".";
}

export function isShellScript(path: string, files: Pick<Files, "read">): boolean {
  return /\.(ba|z)?sh$/.test(path) || (!posix.extname(path) && /^#!.*\b(ba|da|z|k)?sh\b/.test(files.read(path)));
}

/** Whether nothing is known of the file's own name. */
const isNameless = (word: string): boolean => /(^|\/)\0+$/.test(word);

/** The files that a word may name. A part of it that is unknown may be anything. */
export function filesAt(word: string, cwd: string, files: Files, use: NamedFile["use"]): NamedFile[] {
  const pattern = pathFrom(cwd, word).replace(/^\0(\/\.\.?(?=\/))*\//, `${ROOT}/**/`);
  const path = word && !isNameless(word) && fromRoot(posix.normalize(pattern.replaceAll(UNKNOWN, "*")));
  if (!path) return [];
  const exact = [path, `${path}.js`].find((one) => files.read(one) !== "");
  const matches = exact || !/[*?{[]/.test(path) || /\s/.test(path) ? null : picomatch(path, { dot: true });
  const paths = matches ? files.paths.filter((one) => matches(one)) : exact ? [exact] : [];
  return paths.map((one) => ({ path: one, use }));
}

/** The settings and code that options name. A short option means something else to each program. */
export function filesLoaded(
  inner: readonly string[],
  options: readonly string[],
  cwd: string,
  files: Files,
): NamedFile[] {
  const named = (option: RegExp, use: NamedFile["use"]): NamedFile[] =>
    valuesOf(options, option).flatMap((word) => filesAt(word, cwd, files, use));
  if (isInert(inner)) return /^(grep|sed|awk)$/.test(inner[0] ?? "") ? named(/^-\w*f$/, "loaded") : [];
  const short = /^(node|tsx|ruby|mocha)$/.test(nameOf(inner[0])) ? "loaded" : "given";
  return [...named(LOADS, "loaded"), ...named(/^-r$/, short), ...named(/^-[cfp]$/, "given")];
}

/** The files that a command executes. Null when that cannot be told. */
export function filesRun({ layers, inner, cwd }: Unwrapped, files: Files, hasOwnPath: boolean): NamedFile[] | null {
  const [program = "", ...args] = inner;
  const at = (word: string, use: NamedFile["use"] = "run"): NamedFile[] => filesAt(word, cwd, files, use);
  if (isNameless(program)) return null;
  if (layers.at(-2)?.at(-inner.length - 1) === "-m")
    return [".py", "/__main__.py"].flatMap((ending) => at(program.replaceAll(".", "/") + ending, "given"));
  if (program === "go" && args[0] === "run") {
    const target = args.slice(1).find((word) => !word.startsWith("-")) ?? "";
    return at(target.endsWith(".go") ? target : `${target}/*.go`);
  }
  const own = program.includes("/") || layers.length > 1 ? at(program) : hasOwnPath ? at(`${UNKNOWN}/${program}`) : [];
  if (own.length > 0 || !INTERPRETER.test(programName(program)) || staticCheckOf(inner)) return own;
  // After these, the interpreter runs its argument as text, or only checks the syntax of a file.
  const runsNoFile = SHELL.test(programName(program)) ? /^-n$/ : /^(-[cepl]|--(check|eval|print))$/;
  for (const [index, word] of args.entries()) {
    if (runsNoFile.test(word))
      return (args[index + 1]?.match(/(?<=["'])[\w./-]+(?=["'])/g) ?? []).flatMap((quoted) => at(quoted, "given"));
    const before = args[index - 1] ?? "";
    if (word.startsWith("-") || before === "-r" || LOADS.test(before)) continue;
    if (isNameless(word)) return args.some((one) => /^(--)?test$/.test(one)) ? [] : null;
    const use = /^(source|\.)$/.test(program) ? "sourced" : "run";
    const found = ENTRY_POINTS.map((ending) => at(word + ending, use)).find(({ length }) => length > 0);
    if (found) return found;
  }
  return [];
}

/** What an argument of an unfamiliar program names. Data, a folder or a pattern counts only for its shell scripts. */
export function filesGiven(word: string, cwd: string, files: Files, isData: boolean): NamedFile[] {
  const path = word.replace(/^[\w-]+=/, "");
  const named = filesAt(path, cwd, files, "run");
  const inFolder = /^\.?\/?$/.test(path) || !files.has(fromRoot(pathFrom(cwd, path)) ?? UNKNOWN) ? [] : `${path}/*`;
  const all = [...named, ...[inFolder].flat().flatMap((glob) => filesAt(glob, cwd, files, "run"))];
  const isProgram = (one: string): boolean => isCode(one) || files.read(one).startsWith("#!");
  const isSingle = !isData && named.length === 1 && !path.includes("*");
  return all.filter((one) => (isSingle ? isProgram(one.path) : isShellScript(one.path, files)));
}
