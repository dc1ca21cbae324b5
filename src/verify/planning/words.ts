// What the words of one command say about it. The lists are in config/verify/commands.json, and in each ecosystem.
import { posix } from "node:path";
import known from "../../../config/verify/commands.json" with { type: "json" };
import type { CheckKind } from "../../campaign/verification.ts";
import { isTest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import type { Obstacle } from "./steps.ts";

type Phrase = readonly string[];

const phrases = (list: string): Phrase[] => list.split(", ").map((phrase) => phrase.split(" "));
const INERT = known.inert.split(" ");
const WRAPPERS = known.wrappers.split(" ");
const RUNS_ANOTHER = known.runsAnother.split(" ");
const SKIPS_TESTS = known.skipsTests.split(" ");
const [TESTS, TYPES, PREPARES] = [phrases(known.tests), phrases(known.types), phrases(known.preparesBuild)];
const STATIC = collect(({ commands }) => commands?.staticChecks).map((phrase) => phrase.split(" "));
export const PROGRAMS = collect(({ commands }) => commands?.programs);

const PUBLISHES = /^(publish|deploy|upload|release)($|[A-Z:_-])|[:_-](publish|deploy|upload)$/;
const WATCHES = /^--(watch(All)?(=true)?|continuous|looponfail)$|^watch($|:)|[:._-]watch$/;
const NO_WATCH = /^--(no-watch|watch(All)?=false|run)$/;
const TAKES_VALUE = /^(-[pe]|--(group|only-group|extra|with|python|package|project|directory|reporter))$/;
const INSTALLS = /^(install|add|require|get|i|update)$/;
const NAMES: [CheckKind, RegExp][] = [
  ["types", /^(types?|type-?check(ing)?|tsc|typescript|typings?|dts)$/],
  ["lint", /^(\w*lint\w*|fmt|format(ting)?|prettier|style|vet|clippy|rubocop|standardrb|credo|phpcs|cs|pint)$/],
  ["test", /^((run|unit)?tests?(all)?|unit|specs?)$/],
  ["build", /^(build|compile|generate|codegen)$/],
];

/** A program without its folder and ending, and any other word as it is. */
export function nameOf(word: string): string {
  return posix
    .basename(word)
    .replace(/^\$\{\w+\}(?=.)/, "")
    .replace(/\.(sh|bash|phar|[cm]?[jt]s)$|(?<=.)@.*/, "");
}

export const isInert = ([program = ""]: readonly string[]): boolean => INERT.includes(program);

/** The command, then each command that it only starts: `npx c8 mocha` gives three. */
export function layersOf(words: readonly string[]): (readonly string[])[] {
  const [first = "", second = ""] = words;
  const starts = PROGRAMS.includes(nameOf(first)) && RUNS_ANOTHER.includes(second);
  if (!starts && !WRAPPERS.includes(nameOf(first))) return [words];
  const rest = words.slice(starts ? 2 : 1);
  const inner =
    rest.includes("--") && rest[0]?.startsWith("-")
      ? rest.indexOf("--") + 1
      : rest.findIndex((word, index) => !/^(-|\d|\w+=)/.test(word) && !TAKES_VALUE.test(rest[index - 1] ?? ""));
  return inner < 0 ? [words] : [words, ...layersOf(rest.slice(inner))];
}

function namesIn(words: readonly string[]): string[] {
  const programs = layersOf(words).map(([program]) => program);
  return words.map((word) => (programs.includes(word) || /(^|\/)\.?bin\//.test(word) ? nameOf(word) : word));
}

/** The first phrase whose words all occur, in order. */
function findPhrase(names: readonly string[], list: readonly Phrase[]): Phrase | undefined {
  return list.find((phrase) => {
    let at = -1;
    return phrase.every((word) => {
      at = names.indexOf(word, at + 1);
      return at >= 0;
    });
  });
}

/** The kind that the name of a script, a target or a subcommand gives. "test:types" checks types. */
export function kindOfName(name: string): CheckKind | null {
  const parts = [
    name,
    ...name
      .replace(/([a-z])([A-Z])/g, "$1:$2")
      .toLowerCase()
      .split(/[:_.-]/),
  ];
  if (/^(build|compile|install|setup|clean|update|gen)/.test(parts[1] ?? ""))
    return /^(build|compile|gen)/.test(name) ? "build" : null;
  return NAMES.find(([, pattern]) => parts.some((part) => pattern.test(part)))?.[0] ?? null;
}

/** The kind of a command that calls nothing of the repository's, and the word that shows it. */
export function purposeOf(words: readonly string[]): { kind: CheckKind; tool: string } | null {
  const names = namesIn(words);
  // What is named after such a word is being installed, not run.
  const installs = names.findIndex((name) => INSTALLS.test(name));
  if (isInert(words) || (installs > 0 && !findPhrase(names.slice(0, installs + 1), TESTS))) return null;
  const isSkipped = words.some(
    (word) => SKIPS_TESTS.includes(word.replace(/^(-\w+)=.*/, "$1")) || SKIPS_TESTS.includes(word),
  );
  const inner = layersOf(words).at(-1) ?? [];
  const program = nameOf(inner[0] ?? "");
  const types = findPhrase(names, TYPES);
  const fixed = findPhrase(names.slice(-inner.length, names.length - inner.length + 3), STATIC);
  const tests = fixed ? undefined : findPhrase(names, TESTS);
  if (tests) return isSkipped ? null : { kind: "test", tool: tests[0] ?? "" };
  if (types) return { kind: "types", tool: types[0] ?? "" };
  if (findPhrase([program], PREPARES)) return { kind: "build", tool: program };
  const subcommands = inner
    .slice(1)
    .filter((word) => !/^[-+]/.test(word))
    .slice(0, 2)
    .filter((word, index) => (index === 0 ? /^[\w:./-]+$/ : /^[\w:-]+$/).test(word));
  const isStack = PROGRAMS.includes(program) || fixed;
  const named = [
    program,
    ...(isStack ? subcommands.map(nameOf) : subcommands.slice(0, 1).filter((word) => !word.includes("/"))),
  ];
  const kind = named.map(kindOfName).find(Boolean) ?? null;
  if (fixed)
    return {
      kind: kind === "build" ? kind : "lint",
      tool: fixed.at(-1) === program || fixed[1] === "-m" ? (fixed.at(-1) ?? "") : program,
    };
  return kind && !(kind === "test" && isSkipped) ? { kind, tool: program } : null;
}

const reasonAmong = (lists: Record<string, string>): ((names: readonly string[]) => string | undefined) => {
  const rows = Object.entries(lists).map(([reason, list]) => ({ reason, list: phrases(list) }));
  return (names) => rows.find(({ list }) => findPhrase(names, list))?.reason;
};
const [harmIn, hindranceIn] = [reasonAmong(known.harmful), reasonAmong(known.unworkable)];

/** `outer` are the words of the commands that led to this one, which may pass options down. */
export function obstacleIn(words: readonly string[], outer: readonly string[]): Obstacle | null {
  if (isInert(words)) return null;
  const names = namesIn(words);
  // A test may be selected by any word, and "release" is also a build profile.
  const isValue = (index: number): boolean =>
    /^(-[kcptxg]|-run|-?-tags?|--(profile|config\w*|mode|env|features|filter|grep|project|package|exclude|ignore|skip|test|preset)|migrate)$/.test(
      names[index - 1] ?? "",
    );
  // A script in another language cannot be read, but its name may say enough.
  const script = layersOf(words).at(-1)?.[1] ?? "";
  const stems = /\.(sh|[cm]?[jt]s|py|rb)$/.test(script) && !isTest(script) ? [posix.parse(script).name] : [];
  const verbs = [...names.filter((name, index) => !name.includes("/") && !isValue(index)), ...stems];
  const watches = verbs.some((name) => WATCHES.test(name)) && ![...outer, ...words].some((word) => NO_WATCH.test(word));
  const harm =
    harmIn(names.filter((name, index) => !isValue(index) || name.startsWith("-"))) ??
    (verbs.some((name) => !name.startsWith("-") && PUBLISHES.test(name))
      ? "publishes or deploys"
      : watches
        ? "watches files and never ends"
        : undefined);
  if (harm) return { reason: harm, isHarmful: true };
  const reason =
    hindranceIn(names) ??
    (words.some((word) => /^--browser(?!.*false)/.test(word)) ? "needs a browser" : undefined) ??
    (layersOf(words)
      .slice(1)
      .some(([program]) => /.@(latest|v?\d)/.test(program ?? ""))
      ? "needs the network"
      : undefined) ??
    (/^\S+ \+(?!stable)| --target[= ]\w+-\w+| -Z/.test(words.join(" ")) ? "needs another toolchain" : undefined) ??
    (words.some((word) => /^--(shard|partition|splits)\b/.test(word)) ? "runs one shard of the tests" : undefined);
  return reason ? { reason } : null;
}
