// What one program does to files, judged from its words. A program that is not known to read is taken to write.
import known from "../../../config/plugin/shell.json" with { type: "json" };
import { UNKNOWN } from "./commands.ts";

export type Effect =
  | { kind: "reads" }
  /** Runs the project's tests or build, whose changes to the tree would make approvals lapse. */
  | { kind: "checks" }
  /** Changes these and nothing else. All that lies under a removed path goes with it. */
  | { kind: "writes"; written: string[]; removed: string[] }
  | { kind: "runs"; words: string[] }
  | { kind: "script"; source: string }
  | { kind: "unknown" };

const READS: Effect = { kind: "reads" };
const ANYTHING: Effect = { kind: "unknown" };

/** The options of each wrapper that take a value. */
const WRAPPERS: Readonly<Record<string, RegExp>> = {
  builtin: /^$/,
  command: /^$/,
  env: /^-u$/,
  exec: /^-a$/,
  nice: /^-n$/,
  nohup: /^$/,
  sudo: /^-[ug]$/,
  timeout: /^-[sk]$/,
  xargs: /^-[ILnPsdaE]$/,
};

/** Addresses, then a command that only prints or substitutes: nothing that can hold sed's `w` or `e`. */
const SED_ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\]|\\.)*/)`;
const SED_SUBSTITUTE = String.raw`s([/|#,@])(?:(?:(?!\1)[^\\\n]|\\.)*\1){2}[gpiI\d]*`;
const SED_READS = String.raw`^(?:\s*(?:${SED_ADDRESS}(?:,(?:${SED_ADDRESS}|\+\d+))?!?)?(?:[pdq=]|${SED_SUBSTITUTE})\s*(?:;|$))+$`;

export function programName(word: string): string {
  return word
    .replace(/^.*[\\/]/, "")
    .replace(/\.(exe|cmd)$/i, "")
    .toLowerCase();
}

export function operandsOf(args: readonly string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return [...args.slice(0, end).filter((word) => !word.startsWith("-")), ...args.slice(end + 1)];
}

export function effectOf([first = "", ...args]: readonly string[]): Effect {
  const name = programName(first);
  const passedOn = handedOn(name, args);
  if (passedOn) return passedOn;
  // `./cat` is the project's own program, whatever its name.
  if (/[\\/]/.test(first) && !/^(\/usr)?\/bin\/[^/]+$|^(\.\/)?(node_modules\/\.bin\/[^/]+|gradlew)$/.test(first))
    return ANYTHING;
  if (known.read.includes(name)) return READS;
  if (name === "git") return gitEffect(args);
  const written = writerEffect(name, args);
  if (written) return written;
  // An unknown word could be the option that makes a reader write.
  if (args.some((word) => word.startsWith(UNKNOWN) || (word.startsWith("-") && word.includes(UNKNOWN))))
    return ANYTHING;
  if (name === "sed") return sedEffect(args);
  if (name === "uniq") return operandsOf(args).length < 2 ? READS : ANYTHING;
  if (Object.hasOwn(known.readUnless, name)) {
    const writes = new RegExp(known.readUnless[name as keyof typeof known.readUnless]);
    return args.some((word) => writes.test(word)) ? ANYTHING : READS;
  }
  const line = [name, ...args].join(" ");
  const isCheck = known.checks.some((check) => new RegExp(`^${check}( |$)`).test(line));
  return isCheck && !args.some((word) => new RegExp(known.checkWrites).test(word)) ? { kind: "checks" } : ANYTHING;
}

function handedOn(name: string, args: readonly string[]): Effect | null {
  if (name === "eval") return { kind: "script", source: args.join(" ") };
  if (/^(ba|da|z)?sh$/.test(name) && /^-[elux]*c$/.test(args[0] ?? ""))
    return { kind: "script", source: args[1] ?? "" };
  if (name === "command" && /^-[vV]$/.test(args[0] ?? "")) return READS;
  const takesValue = Object.hasOwn(WRAPPERS, name) ? WRAPPERS[name] : undefined;
  if (!takesValue) return null;
  const isOwn = (word: string, at: number): boolean =>
    /^-|^\w+=|^[\d.]+[smh]?$/.test(word) || takesValue.test(args[at - 1] ?? "-");
  const start = args.findIndex((word, at) => !isOwn(word, at));
  const own = start < 0 ? args : args.slice(0, start);
  const unsafe = (word: string): boolean =>
    /^(-[SCDe]|--(split|chdir|edit))/.test(word) || (/^\w+=/.test(word) && !isPlainVariable(word.split("=")[0] ?? ""));
  if (own.some(unsafe)) return ANYTHING;
  return start < 0 ? READS : { kind: "runs", words: [...args.slice(start), ...(name === "xargs" ? [UNKNOWN] : [])] };
}

/** False for a variable such as PATH or GIT_PAGER, which can make a reader run something else. */
export function isPlainVariable(name: string): boolean {
  return new RegExp(known.plainVariables).test(name) && !name.startsWith("npm_");
}

function writerEffect(name: string, args: readonly string[]): Effect | null {
  if (!/^(mkdir|touch|tee|cp|rm|rmdir|mv)$/.test(name)) return null;
  if (args.some((word) => /^--target/.test(word) || (/^(cp|mv)$/.test(name) && /^-\w*[tls]|^--(sym|link)/.test(word))))
    return ANYTHING;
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

function sedEffect(args: readonly string[]): Effect {
  if (args.some((word) => word.startsWith("-") && !/^-[nEre]+$/.test(word))) return ANYTHING;
  const named = args.filter((_, at) => /^-\w*e$/.test(args[at - 1] ?? ""));
  const attached = args.some((word) => /^-\w*e\w/.test(word));
  const scripts = named.length > 0 ? named : operandsOf(args).slice(0, 1);
  const harmless = (script: string): boolean => script.length < 500 && new RegExp(SED_READS).test(script);
  return !attached && scripts.every(harmless) ? READS : ANYTHING;
}

/** The words from Git's subcommand on. */
export function gitWords(args: readonly string[]): string[] {
  const start = args.findIndex((word, at) => !word.startsWith("-") && !/^-[Cc]$/.test(args[at - 1] ?? ""));
  return start < 0 ? [] : args.slice(start);
}

function gitEffect(args: readonly string[]): Effect {
  const words = gitWords(args);
  const before = args.slice(0, args.length - words.length);
  if (before.some((word) => word.startsWith("-") && !/^(-C|-P|--no-pager|--no-optional-locks|--version)$/.test(word)))
    return ANYTHING;
  if (words.some((word) => /^(--out|-\w*O|--op|--ext-diff)/.test(word))) return ANYTHING;
  const [command = "version"] = words;
  return known.gitRead.includes(command) || new RegExp(known.gitListing).test(words.join(" ")) ? READS : ANYTHING;
}
