// What one program does to files. A few are known exactly, and the rest are judged by the signs in their words.
import known from "../../../config/plugin/shell.json" with { type: "json" };
import { UNKNOWN } from "./commands.ts";
import { CHANGES, type Effect, operandsOf, programName, READS, UNTOLD } from "./effect.ts";
import { gitEffect } from "./git.ts";
import { effectBySigns } from "./signs.ts";

/** The options of each wrapper that take a value. */
const WRAPPERS: Readonly<Record<string, RegExp>> = {
  builtin: /^$/,
  command: /^$/,
  env: /^-u$/,
  exec: /^-a$/,
  nice: /^-n$/,
  nohup: /^$/,
  sudo: /^-[ug]$/,
  time: /^-[fo]$/,
  timeout: /^-[sk]$/,
  xargs: /^-[ILnPsdaE]$/,
};

/** Addresses, then a command that only prints or substitutes: nothing that can hold sed's `w` or `e`. */
const SED_ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\]|\\.)*/)`;
const SED_SUBSTITUTE = String.raw`s([/|#,@])(?:(?:(?!\1)[^\\\n]|\\.)*\1){2}[gpiI\d]*`;
const SED_READS = String.raw`^(?:\s*(?:${SED_ADDRESS}(?:,(?:${SED_ADDRESS}|\+\d+))?!?)?(?:[pdq=]|${SED_SUBSTITUTE})\s*(?:;|$))+$`;

/** Runs a program from the project's own packages. */
const LAUNCHER = /^((npx|bunx|uvx)|(bundle|pnpm|yarn|npm) (exec|dlx)|(uv|poetry|pipenv|pdm|pipx) run|python[\d.]* -m) /;

/** `inputs` are the script's here-documents. */
export function effectOf([first = "", ...args]: readonly string[], inputs: readonly string[] = []): Effect {
  const name = programName(first);
  // `./cat` is the project's own program, whatever its name.
  const isOwn = /[\\/]/.test(first) && !/^(\/usr)?\/bin\/[^/]+$/.test(first);
  return handedOn(name, args, inputs) ?? (isOwn ? null : knownEffect(name, args)) ?? effectBySigns(name, args, inputs);
}

function knownEffect(name: string, args: readonly string[]): Effect | null {
  if (known.read.includes(name)) return READS;
  if (name === "git") return gitEffect(args);
  const written = writerEffect(name, args);
  if (written) return written;
  // An unknown word could be the option that makes a reader write.
  if (args.some((word) => word.startsWith(UNKNOWN) || (word.startsWith("-") && word.includes(UNKNOWN)))) return null;
  if (name === "sed") return sedEffect(args);
  if (name === "uniq") return operandsOf(args).length < 2 ? READS : CHANGES;
  if (!Object.hasOwn(known.readUnless, name)) return null;
  const writes = new RegExp(known.readUnless[name as keyof typeof known.readUnless]);
  return args.some((word) => writes.test(word)) ? null : READS;
}

function handedOn(name: string, args: readonly string[], inputs: readonly string[]): Effect | null {
  if (name === "eval") return { kind: "script", source: args.join(" ") };
  const isShell = /^(ba|da|z)?sh$/.test(name);
  if (isShell && /^-[elux]*c$/.test(args[0] ?? "")) return { kind: "script", source: args[1] ?? "" };
  if (isShell && operandsOf(args).length === 0 && inputs.length > 0)
    return { kind: "script", source: inputs.join("\n") };
  if (name === "command" && /^-[vV]$/.test(args[0] ?? "")) return READS;
  const launcher = LAUNCHER.exec(`${name} ${args[0]} `);
  if (launcher) {
    const rest = args.slice(launcher[2] ? 0 : 1);
    const start = rest.findIndex((word) => !word.startsWith("-"));
    return start < 0 ? UNTOLD : { kind: "runs", words: rest.slice(start), assigned: [] };
  }
  const takesValue = Object.hasOwn(WRAPPERS, name) ? WRAPPERS[name] : undefined;
  if (!takesValue) return null;
  const isOwn = (word: string, at: number): boolean =>
    /^-|^\w+=|^[\d.]+[smh]?$/.test(word) || takesValue.test(args[at - 1] ?? "-");
  const start = args.findIndex((word, at) => !isOwn(word, at));
  const own = start < 0 ? args : args.slice(0, start);
  if (own.some((word) => /^(-[SCDe]|--(split|chdir|edit))/.test(word))) return CHANGES;
  if (start < 0) return READS;
  const words = [...args.slice(start), ...(name === "xargs" ? [UNKNOWN] : [])];
  return { kind: "runs", words, assigned: own.flatMap((word) => /^(\w+)=/.exec(word)?.[1] ?? []) };
}

/** False for a variable such as PATH or GIT_PAGER, which can make a reader run something else. */
export function isPlainVariable(name: string): boolean {
  return new RegExp(known.plainVariables).test(name) && !name.startsWith("npm_");
}

function writerEffect(name: string, args: readonly string[]): Effect | null {
  if (!/^(mkdir|touch|tee|cp|rm|rmdir|mv)$/.test(name)) return null;
  if (args.some((word) => /^--target/.test(word) || (/^(cp|mv)$/.test(name) && /^-\w*[tls]|^--(sym|link)/.test(word))))
    return CHANGES;
  const paths = operandsOf(args);
  if (name === "rm") return { kind: "writes", written: [], removed: paths };
  if (name !== "cp" && name !== "mv") return { kind: "writes", written: paths, removed: [] };
  // A copy into `.snow` may replace what is there.
  const replaced = paths.slice(-1).filter((path) => /(^|\/)\.snow\/?$/.test(path));
  return {
    kind: "writes",
    written: paths.slice(-1),
    removed: [...replaced, ...(name === "mv" ? paths.slice(0, -1) : [])],
  };
}

function sedEffect(args: readonly string[]): Effect | null {
  if (args.some((word) => word.startsWith("-") && !/^-[nEre]+$/.test(word))) return null;
  const named = args.filter((_, at) => /^-\w*e$/.test(args[at - 1] ?? ""));
  const attached = args.some((word) => /^-\w*e\w/.test(word));
  const scripts = named.length > 0 ? named : operandsOf(args).slice(0, 1);
  const harmless = (script: string): boolean => script.length < 500 && new RegExp(SED_READS).test(script);
  return !attached && scripts.every(harmless) ? READS : null;
}
