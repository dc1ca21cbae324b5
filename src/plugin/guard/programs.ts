// What one program does to files. A few are known exactly, and the rest are judged by the signs in their words.
import { basename } from "node:path";
import known from "../../../config/plugin/shell.json" with { type: "json" };
import { UNKNOWN } from "../../shell/script.ts";
import { operandsOf, programName, valuesOf } from "../../shell/wrappers.ts";
import { type Effect, READS, writes } from "./effect.ts";
import { gitEffect } from "./git.ts";
import { effectBySigns, type Surroundings } from "./signs.ts";

/** Addresses, then a command that only prints or substitutes: nothing that can hold sed's `w` or `e`. */
const SED_ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\]|\\.)*/)`;
const SED_SUBSTITUTE = String.raw`s([/|#,@])(?:(?:(?!\1)[^\\\n]|\\.)*\1){2}[gpiI\d]*`;
const SED_READS = String.raw`^(?:\s*(?:${SED_ADDRESS}(?:,(?:${SED_ADDRESS}|\+\d+))?!?)?(?:[pdq=]|${SED_SUBSTITUTE})\s*(?:;|$))+$`;

/** `words` are a command without its wrappers. */
export function effectOf([first = "", ...args]: readonly string[], around: Surroundings): Effect {
  const name = programName(first).toLowerCase();
  // `./cat` is the project's own program, whatever its name.
  const isOwn = /[\\/]/.test(first) && !/^(\/usr)?\/bin\/[^/]+$/.test(first);
  return (isOwn ? null : knownEffect(name, args)) ?? effectBySigns(name, args, isOwn, around);
}

function knownEffect(name: string, args: readonly string[]): Effect | null {
  if (known.read.includes(name)) return READS;
  if (name === "git") return gitEffect(args);
  const written = writerEffect(name, args);
  if (written) return written;
  // An unknown word could be the option that makes a reader write.
  if (args.some((word) => word.startsWith(UNKNOWN) || (word.startsWith("-") && word.includes(UNKNOWN)))) return null;
  if (name === "sed") return sedEffect(args);
  if (name === "uniq") return operandsOf(args).length < 2 ? READS : writes(...operandsOf(args).slice(1));
  if (!Object.hasOwn(known.readUnless, name)) return null;
  const mayWrite = new RegExp(known.readUnless[name as keyof typeof known.readUnless]);
  return args.some((word) => mayWrite.test(word)) ? null : READS;
}

/** False for a variable such as PATH or GIT_PAGER, which can make a reader run something else. */
export function isPlainVariable(name: string): boolean {
  return new RegExp(known.plainVariables).test(name) && !name.startsWith("npm_");
}

function writerEffect(name: string, args: readonly string[]): Effect | null {
  if (!/^(mkdir|touch|tee|cp|rm|rmdir|mv)$/.test(name)) return null;
  const paths = operandsOf(args);
  if (name === "rm") return { level: "reads", removed: paths };
  if (name !== "cp" && name !== "mv") return { level: "reads", written: paths };
  const [target = paths.at(-1) ?? "."] = valuesOf(args, /^(-\w*t|--target.*)$/);
  const sources = paths.filter((path) => path !== target);
  // A link gives the source another name, and a copy into `.snow` may replace what is there.
  const isUnusual = args.some((word) => /^-\w*[lst]|^--(sym|link|target)/.test(word));
  const removed = [...(/(^|\/)\.snow\/?$/.test(target) ? [target] : []), ...(name === "mv" ? sources : [])];
  // If the target is a folder, each source lands in it under its own name.
  const inside = sources.map((path) => basename(path)).filter((name) => /^\.?\w[\w.-]*$/.test(name));
  const written = [target, ...(target.startsWith("/dev/") ? [] : inside.map((name) => `${target}/${name}`))];
  return { level: isUnusual ? "unknown" : "reads", written, removed };
}

function sedEffect(args: readonly string[]): Effect | null {
  if (args.some((word) => word.startsWith("-") && !/^-[nEre]+$/.test(word))) return null;
  const named = args.filter((_, at) => /^-\w*e$/.test(args[at - 1] ?? ""));
  const attached = args.some((word) => /^-\w*e\w/.test(word));
  const scripts = named.length > 0 ? named : operandsOf(args).slice(0, 1);
  const harmless = (script: string): boolean => script.length < 500 && new RegExp(SED_READS).test(script);
  return !attached && scripts.every(harmless) ? READS : null;
}
