// Where the tests of one check ran: by its census where that names files, and otherwise by its commands.

import { posix } from "node:path";
import type { Check } from "../../campaign/verification.ts";
import { type Test, titlesOf } from "../../ecosystems/census.ts";
import type { Ecosystem } from "../../ecosystems/ecosystem.ts";
import { ecosystemsOf, isCode } from "../../ecosystems/paths.ts";
import { ecosystems } from "../../ecosystems/registry.ts";
import { groupBy } from "../../platform/lists.ts";
import type { Call } from "../../shell/follow.ts";
import { nameOf, staticCheckOf } from "../../shell/programs.ts";
import { pathFrom } from "../../shell/script.ts";
import { operandsOf } from "../../shell/wrappers.ts";
import type { CheckRun } from "../gather/checks.ts";
import { kindOf } from "../planning/check-kind.ts";
import { readingOf } from "../seal/commands.ts";
import type { Projects } from "./projects.ts";

const TIDIES_UP = /^(:|echo|printf|true|exit|cd|set|export|rm|mkdir|cp|mv|touch|sleep)$/;

export interface Tested {
  project: string;
  language: Ecosystem;
}

export interface CheckCoverage {
  /** Completes "The check lint …" when it tested nothing. */
  whyNone: string | null;
  tested: Tested[];
  /** Its commands and the test files that ran, in which a program of another language may be named. */
  texts(): Promise<string[]>;
}

export async function coverageOf(check: Check, run: CheckRun, projects: Projects): Promise<CheckCoverage> {
  const none = (whyNone: string): CheckCoverage => ({ whyNone, tested: [], texts: async () => [] });
  const passed = run.census?.tests.filter(({ status }) => status === "passed") ?? [];
  if (run.ended) return none("was ended before it finished");
  if (passed.length === 0 && run.exit !== 0) return none("fails with no test passing");
  if (passed.length === 0 && kindOf(check) !== "test") return none("is no test");
  if (passed.length === 0 && run.census) return none("ran no test");

  const { calls, commands } = await readingOf(projects.tree, [{ folder: check.cwd ?? ".", text: check.run }]);
  const folders = [...new Set(calls.flatMap((call) => projectsOf(call, projects)))];
  if (passed.length === 0 && runsNoTest(calls)) return none("only builds or lints");
  if (passed.length === 0 && calls.some(listsUncommitted))
    return none("looks only at uncommitted files, and reported no test");
  const byFile = groupBy(passed, ({ file }) => file);

  const words = new Set(calls.flatMap((call) => call.words.map((word) => posix.basename(word))));
  const named = ecosystems.filter((ecosystem) => ecosystem.commands?.programs?.some((program) => words.has(program)));
  // Nothing can be said of a program that OMS does not know, so it is trusted with every language.
  const languages = named.length > 0 ? named : ecosystems;
  const inProjects = (places: readonly string[]): Tested[] =>
    places.flatMap((project) => languages.map((language) => ({ project, language })));
  const tested = byFile.size > 0 ? [] : inProjects(folders);
  const files: string[] = [];
  for (const [file, tests] of byFile) {
    const found = await filesOf(file, tests, projects);
    const owner = projects.named(file);
    files.push(...found);
    tested.push(
      ...(found.length > 0
        ? found.flatMap((path) => ecosystemsOf(path).map((language) => ({ project: projects.of(path), language })))
        : inProjects(owner === undefined ? folders : [owner])),
    );
  }
  const texts = async (): Promise<string[]> => [
    ...commands.map(({ text }) => text),
    ...(await projects.tree.texts(files)).values(),
  ];
  return { whyNone: null, tested, texts };
}

/** The projects in which a command runs, or that it names. A script runner's own members are calls of their own. */
function projectsOf({ words, cwd, called }: Call, projects: Projects): string[] {
  if (/^(cd|pushd|popd)$/.test(words[0] ?? "")) return [];
  const places = [".", ...words.flatMap((word) => word.split("="))].map((word) => projects.of(pathFrom(cwd, word)));
  return called.length > 0 ? places : places.flatMap((project) => [project, ...projects.membersOf(project)]);
}

/** A check's checkout has no uncommitted files, so such a list is empty there. */
function listsUncommitted({ inner: [program, verb, ...args] }: Call): boolean {
  if (nameOf(program) !== "git") return false;
  if (verb === "ls-files") return args.some((word) => /^(-m|--modified)$/.test(word));
  const revisions = operandsOf(args.includes("--") ? args.slice(0, args.indexOf("--")) : args);
  return (
    verb === "diff" &&
    args.some((word) => /^--name-(only|status)$/.test(word)) &&
    revisions.every((word) => word === "HEAD")
  );
}

export const tidiesUp = ({ inner }: Call): boolean => TIDIES_UP.test(inner[0] ?? "");

/** Whether each command is known to build, lint or tidy up, or only calls others. */
function runsNoTest(calls: readonly Call[]): boolean {
  return calls.every((call) => call.called.length > 0 || tidiesUp(call) || staticCheckOf(call.inner));
}

/** The files that a runner means by `file`, which may be a path from some project's folder or the name of a class. */
async function filesOf(file: string, tests: readonly Test[], projects: Projects): Promise<string[]> {
  const { tree } = projects;
  const [language] = ecosystemsOf(file);
  if (file === "" || (tree.files.has(file) && !language?.census?.namesFilesByProject)) return language ? [file] : [];
  const ending = `/${language ? file : file.split(/[.\\]/).at(-1)}`;
  const alike = tree.paths.filter(
    (path) => `/${language ? path : path.replace(/\.\w+$/, "")}`.endsWith(ending) && isCode(path),
  );
  if (!language) return file.includes("/") ? [] : alike;
  if (alike.length < 2) return alike;
  const titles = tests.flatMap(titlesOf).filter(Boolean);
  const found: string[] = [];
  for (const path of alike) {
    const code = [...(await projects.codeOf(projects.of(path), language)).values()];
    if (titles.some((title) => code.some((text) => text.includes(title)))) found.push(path);
  }
  return found;
}
