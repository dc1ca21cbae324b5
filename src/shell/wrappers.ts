// Programs whose only job is to start another. One that is not listed here is handled by a guess, in follow.ts.
import { pathFrom, UNKNOWN, type Variables } from "./script.ts";

/** The options of each wrapper that take a value. */
const WRAPPERS: [program: RegExp, takesValue: RegExp][] = [
  [/^(builtin|command|nohup|setsid|cross-env|stdbuf|python[\d.]* -m)$/, /^$/],
  [/^(env|sudo)$/, /^(-[ugCD]|--(unset|chdir))$/],
  [/^(exec|nice|time|timeout)$/, /^(-[anfosk]|--(signal|kill-after))$/],
  [/^xargs$/, /^-[ILnPsdaE]$/],
  [/^(c8|nyc|dotenv|xvfb-run|retry|coverage run)$/, /^(-[ersnx]|--(reporter|include|exclude|source|rcfile))$/],
  [
    /^(npx|pnpx|bunx|uvx|(bundle|composer|pnpm|yarn|npm|bun) (exec|dlx|x)|(uv|poetry|pipenv|pdm|pipx) run)$/,
    /^(-p|--(group|only-group|extra|with|from|python|package|project|directory))$/,
  ],
];
const FOLDER_OPTION = /^(--(prefix|dir|cwd|chdir|directory|project|manifest-path)|-C)$/;
export const SHELL = /^(ba|da|z|k)?sh$/;

/** A program's name without its folder. */
export const programName = (word = ""): string => word.replace(/^.*[\\/]/, "").replace(/\.(exe|cmd)$/i, "");

/** The words that are no options. */
export function operandsOf(args: readonly string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return [...args.slice(0, end).filter((word) => !word.startsWith("-")), ...args.slice(end + 1)];
}

/** The values of the options that match `option`, whether they follow it or are joined to it by `=`. */
export function valuesOf(words: readonly string[], option: RegExp): string[] {
  return words.flatMap((word, at) => {
    const [name = "", ...joined] = word.split("=");
    return option.test(name) ? [joined.length > 0 ? joined.join("=") : (words[at + 1] ?? "")] : [];
  });
}

/** The folder or manifest that a command's own option, such as `-C` or `--prefix`, moves it to. */
export const folderOption = (words: readonly string[]): string => valuesOf(words, FOLDER_OPTION)[0] || ".";

export function withoutFolderOption(words: readonly string[]): string[] {
  return words.filter(
    (word, at) => !FOLDER_OPTION.test(word.replace(/=.*/s, "")) && !FOLDER_OPTION.test(words[at - 1] ?? ""),
  );
}

/** The command that a wrapper starts, with the variables that it sets for it and the folder that it moves to. */
function startedBy(words: readonly string[]): { words: string[]; assignments: string[]; folder: string } | null {
  const name = programName(words[0]);
  const wrapper = WRAPPERS.find(([program]) => program.test(name) || program.test(`${name} ${words[1]}`));
  if (!wrapper || (name === "command" && /^-[vV]$/.test(words[1] ?? "")) || scriptGiven(words) !== null) return null;
  const args = words.slice(wrapper[0].test(name) ? 1 : 2);
  const isOwn = (word: string, at: number): boolean =>
    /^-|^\w+=|^[\d.]+[smhd]?$/.test(word) ||
    wrapper[1].test(args[at - 1] ?? "-") ||
    (name === "timeout" && at === 0 && args.length > 1);
  const start = args.findIndex((word, at) => !isOwn(word, at));
  if (start < 0) return null;
  const [own, inner] = [args.slice(0, start), args.slice(start)];
  const mark = valuesOf(own, /^-I$/)[0] ?? own.find((word) => /^-I./.test(word))?.slice(2);
  const fed = mark ? inner.map((word) => word.replaceAll(mark, UNKNOWN)) : [...inner, UNKNOWN];
  return {
    words: name === "xargs" ? fed : inner,
    assignments: own.filter((word) => /^\w+=/.test(word)),
    folder: folderOption(own.filter((word) => word !== "--project")),
  };
}

export interface Unwrapped {
  /** The command, then each command that it only starts: `npx c8 mocha` gives three. */
  layers: (readonly string[])[];
  /** The last of them. */
  inner: readonly string[];
  /** Where that one starts. */
  cwd: string;
  /** What the wrappers set. */
  variables: Variables;
}

export function unwrap(words: readonly string[], cwd = "."): Unwrapped {
  const found: Unwrapped = { layers: [words], inner: words, cwd, variables: {} };
  for (let next = startedBy(words); next; next = startedBy(next.words)) {
    found.layers.push(next.words);
    found.inner = next.words;
    found.cwd = pathFrom(found.cwd, next.folder);
    Object.assign(found.variables, Object.fromEntries(next.assignments.map((text) => text.split(/=(.*)/s))));
  }
  return found;
}

/** The shell script that a command is given as text, or null. `inputs` are the here-documents around it. */
export function scriptGiven([program, ...args]: readonly string[], inputs: readonly string[] = []): string | null {
  const name = programName(program);
  if (name === "eval" || name === "cross-env-shell") return args.join(" ");
  if (name === "trap") return args[0] ?? "";
  if ((name === "env" && args[0] === "-S") || (name === "npx" && args[0] === "-c")) return args.slice(1).join(" ");
  if (`${name} ${args[0]} ${args[1]}` === "npm exec -c") return args[2] ?? "";
  if (!SHELL.test(name)) return null;
  const start = args.findIndex((word, at) => !/^[-+]/.test(word) && !/^[-+]\w*o$/i.test(args[at - 1] ?? ""));
  if (start < 0) return args.includes("--version") ? null : inputs.join("\n") || UNKNOWN;
  return args.slice(0, start).some((word) => /^-\w*c/.test(word)) ? (args[start] ?? "") : null;
}

/** The commands that `find` runs. What it finds lies under the first folder that it is given. */
export function findActions([program, ...args]: readonly string[]): string[][] {
  if (programName(program) !== "find") return [];
  const found = `${/^[^-(!]/.test(args[0] ?? "-") ? args[0] : "."}/${UNKNOWN}`;
  return args.flatMap((word, at) => {
    if (!/^-(exec|ok)/.test(word)) return /^-(delete|fprint|fls)/.test(word) ? [["rm", found]] : [];
    const end = args.findIndex((later, index) => index > at && /^[;+]$/.test(later));
    return [args.slice(at + 1, end < 0 ? undefined : end).map((part) => part.replaceAll("{}", found))];
  });
}
