// What the words of a command say about it: the kind of check that it is, and what keeps it from being one.
import { posix } from "node:path";
import known from "../../../config/verify/commands.json" with { type: "json" };
import type { CheckKind } from "../../campaign/verification.ts";
import type { Call } from "../../shell/follow.ts";
import {
  isInert,
  isInstall,
  nameOf,
  type Phrase,
  PROGRAMS,
  phrases,
  staticCheckOf,
  TESTS,
  TYPES,
} from "../../shell/programs.ts";
import { UNKNOWN } from "../../shell/script.ts";
import { operandsOf, unwrap } from "../../shell/wrappers.ts";
import type { Obstacle } from "./steps.ts";

const SKIPS_TESTS = known.skipsTests.split(" ");
const PREPARES = known.preparesBuild.split(", ");
const OBSTACLES = [known.harmful, known.unworkable].flatMap((lists) =>
  Object.entries(lists).map(([reason, list]) => ({ reason, list: phrases(list), isHarmful: lists === known.harmful })),
);
const PUBLISHES = /^(publish|deploy|upload|release)($|[A-Z]|:(deploy|perform|prepare)$)/;
const WATCHES = /^--(watch(All)?(=true)?|continuous|looponfail)$|^watch$/;
const NO_WATCH = /^--(no-watch|watch(All)?=false|run)$/;
/** A test may be selected by any word, and "release" is also a build profile. */
const TAKES_A_NAME =
  /^(-[kcptxg]|-run|-?-tags?|--(profile|config\w*|mode|env|features|filter|grep|project|package|exclude|ignore|skip|test|preset)|migrate)$/;
const NAMES: [CheckKind, RegExp][] = [
  ["types", /^(types?|type-?check(ing)?|tsc|typescript|typings?|dts)$/],
  ["lint", /^(\w*lint\w*|fmt|format(ting)?|prettier|style|vet|clippy|rubocop|standardrb|credo|phpcs|cs|pint)$/],
  ["test", /^((run|unit)?tests?(all)?|unit|specs?)$/],
  ["build", /^(build|compile|generate|codegen)$/],
];

/** Its words, with each program by its bare name. */
function namesIn(words: readonly string[]): string[] {
  const programs = unwrap(words).layers.map(([program]) => program);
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
function kindOfName(name: string): CheckKind | null {
  const parts = name.split(/[:_.-]|(?<=[a-z])(?=[A-Z])/).map((part) => part.toLowerCase());
  if (/^(build|compile|install|setup|clean|update|gen)/.test(parts[0] ?? ""))
    return /^(build|compile|gen)/.test(name) ? "build" : null;
  return NAMES.find(([, pattern]) => [name, ...parts].some((part) => pattern.test(part)))?.[0] ?? null;
}

/** The kind of a command that calls nothing of the repository's, and the word that shows it. */
export function purposeOf({ words, inner, called }: Call): { kind: CheckKind; tool: string } | null {
  if (called.length > 0 || isInert(inner) || isInstall(words)) return null;
  const names = namesIn(words);
  // What is named after such a word is being installed, not run.
  const installs = names.findIndex((name) => /^(install|add|require|get|i|update)$/.test(name));
  if (installs > 0 && !findPhrase(names.slice(0, installs + 1), TESTS)) return null;
  const isSkipped = words.some((word) =>
    [word, word.replace(/^(-\w+)=.*/, "$1")].some((one) => SKIPS_TESTS.includes(one)),
  );
  const program = nameOf(inner[0]);
  const isStack = PROGRAMS.includes(program);
  // A package manager also starts a dependency's program, as in `yarn eslint`.
  const fixed = staticCheckOf(inner) ?? (isStack ? staticCheckOf(inner.slice(1)) : undefined);
  const [tests, types] = [fixed ? undefined : findPhrase(names, TESTS), findPhrase(names, TYPES)];
  if (tests) return isSkipped ? null : { kind: "test", tool: tests[0] ?? "" };
  if (types) return { kind: "types", tool: types[0] ?? "" };
  if (PREPARES.includes(program)) return { kind: "build", tool: program };
  const subcommands = inner
    .slice(1)
    .filter((word) => !/^[-+]/.test(word))
    .slice(0, isStack || fixed ? 2 : 1)
    .filter((word, index) => (index === 0 && isStack ? /^[\w:./-]+$/ : /^[\w:-]+$/).test(word));
  const kind = [program, ...subcommands.map(nameOf)].map(kindOfName).find(Boolean) ?? null;
  if (fixed) return { kind: kind === "build" ? kind : "lint", tool: nameOf(fixed[0]) };
  return kind && !(kind === "test" && isSkipped) ? { kind, tool: program } : null;
}

/** Whether a call runs tests through one of `commands`, which are phrases with commas between them. */
export function runsTestsWith(call: Call, commands: string): boolean {
  const names = namesIn(call.inner);
  // A package manager also starts a dependency's program, as in `yarn jest`.
  const programs = names.slice(0, PROGRAMS.includes(names[0] ?? "") ? 2 : 1);
  const own = phrases(commands).filter(([program = ""]) => programs.includes(program));
  return purposeOf(call)?.kind === "test" && findPhrase(names, own) !== undefined;
}

/** What the step's own script is called counts first, unless it runs tests under another name. */
export function kindOfCalls(calls: readonly Call[]): CheckKind | null {
  const own = calls[0]?.called.find((name) => !/^(pre|post)/.test(name) || kindOfName(name));
  const named = own ? kindOfName(own) : null;
  const found = calls.map((call) => purposeOf(call)?.kind);
  if (named === "types" || named === "lint") return named;
  if (found.includes("test")) return "test";
  // "test:size" is no test of the code when all that it runs is a linter.
  const isUnderstood = calls.every(({ called, inner }, at) => found[at] || called.length > 0 || isInert(inner));
  if (named === "test" && own !== "test" && isUnderstood) return found.find(Boolean) ?? named;
  const kinds = [...found, ...calls.flatMap(({ called }) => called.map(kindOfName))];
  return named ?? (["test", "lint", "types", "build"] as const).find((kind) => kinds.includes(kind)) ?? null;
}

/** The name of a script or target says nothing here, since its commands are judged themselves. */
export function obstacleIn({
  words,
  inner,
  called,
  caller,
}: Pick<Call, "words" | "inner" | "called" | "caller">): Obstacle | null {
  if (isInert(words)) return null;
  const names = namesIn(words).filter(
    (name, at, all) => !called.includes(name) && (name.startsWith("-") || !TAKES_A_NAME.test(all[at - 1] ?? "")),
  );
  // A script in another language cannot be read, but it may be called nothing but "deploy".
  const script =
    called.length === 0 && /\.(sh|[cm]?[jt]s|py|rb)$/.test(inner[1] ?? "") ? posix.parse(inner[1] ?? "").name : "";
  const passed = [...words];
  for (let outer = caller; outer; outer = outer.caller) passed.push(...outer.words);
  if ([...operandsOf(names), script].some((name) => PUBLISHES.test(name) && !/[./]/.test(name)))
    return { reason: "publishes or deploys", isHarmful: true };
  if (names.some((name) => WATCHES.test(name)) && !passed.some((word) => NO_WATCH.test(word)))
    return { reason: "watches files and never ends", isHarmful: true };
  const line = words.join(" ");
  const reason = Object.entries(known.unworkableWith).find(([, pattern]) => new RegExp(pattern).test(line))?.[0];
  const listed = OBSTACLES.find(({ list }) => findPhrase(names, list));
  return (
    listed ??
    (reason
      ? { reason }
      : isInstall(words) || `${inner[0]} ${inner[1]}` === `${UNKNOWN} install`
        ? { reason: "installs packages" }
        : null)
  );
}

export function worstOf(obstacles: readonly (Obstacle | null | undefined)[]): Obstacle | null {
  return obstacles.find((one) => one?.isHarmful) ?? obstacles.find(Boolean) ?? null;
}
