// Where the tests of one check ran: by its census where that names files, and otherwise by its commands.
import { posix } from "node:path";
import type { Check } from "../../campaign/verification.ts";
import { type Test, titlesOf } from "../../ecosystems/census.ts";
import type { Ecosystem } from "../../ecosystems/ecosystem.ts";
import { ecosystemsOf, isCode } from "../../ecosystems/paths.ts";
import { collect, ecosystems } from "../../ecosystems/registry.ts";
import type { CheckRun } from "../gather/checks.ts";
import { stemOf } from "../imports.ts";
import { kindOf } from "../planning/check-kind.ts";
import { type Command, reachOf, SCRIPTS, wordsOf } from "../seal/commands.ts";
import type { Projects } from "./projects.ts";

const PREFIX =
  /^(\w+=\S*\s+|(env|exec|time|cross-env|npx|then|do|else|if|(pnpm|npm|yarn|bundle) exec|(uv|poetry) run)\s+|[@-]+)+/;
const HOUSEKEEPING = /^($|#|:|(echo|printf|true|exit|cd|set|export|rm|mkdir|cp|mv|touch|sleep|fi|done)( |$))/;
/** Lists uncommitted files, of which a check's checkout has none. */
const LISTS_UNCOMMITTED =
  /\bgit (diff( -\S+| HEAD)* --name-(only|status)( -[^\s)]+| HEAD)*( -- |\s*($|[|);`]|2>))|ls-files (-m|--modified))/m;
const STATIC_CHECKS = collect(({ commands }) => commands?.staticChecks);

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

  const { commands, folders } = await commandsOf(check, projects);
  if (passed.length === 0 && commands.every(({ text }) => runsNoTest(text))) return none("only builds or lints");
  if (passed.length === 0 && commands.some(({ text }) => LISTS_UNCOMMITTED.test(text)))
    return none("selects what is uncommitted, and reported no test");
  const byFile = new Map<string, Test[]>();
  for (const test of passed) byFile.get(test.file)?.push(test) ?? byFile.set(test.file, [test]);

  const words = new Set(commands.flatMap(({ text }) => wordsOf(text).map((word) => posix.basename(word))));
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

/** The commands that a check leads to, and the projects in which they run. */
async function commandsOf(check: Check, projects: Projects): Promise<{ commands: Command[]; folders: string[] }> {
  const start = { folder: check.cwd ?? ".", text: check.run };
  const { commands } = await reachOf(projects.tree, [start]);
  const placesOf = ({ folder, text }: Command): string[] => {
    const entered = [...text.matchAll(/\bcd +["']?([\w./-]+)/g)].map(([, name = ""]) => posix.join(folder, name));
    const mentioned = wordsOf(text).map((word) => projects.of(posix.join(folder, word).replace(/\/$/, "")));
    const here = projects.of(folder);
    return [
      ...(/^\W*cd /.test(text) ? [] : [here]),
      ...entered.map((path) => projects.of(path.replace(/\/$/, ""))),
      ...mentioned.filter((other) => other !== here),
    ];
  };
  // Every project's script of the same name is listed, and only those of a project that is reached do run.
  const reached = new Set([start]);
  const folders = new Set<string>();
  for (const command of reached) {
    const places = placesOf(command).flatMap((project) => [project, ...projects.membersOf(project)]);
    for (const other of commands.slice(1)) if (places.includes(projects.of(other.folder))) reached.add(other);
    const hasScripts = SCRIPTS.some(({ runners }) => runners.test(command.text));
    for (const project of hasScripts ? placesOf(command) : places) folders.add(project);
  }
  return { commands: [...reached], folders: [...folders] };
}

/** `scripts` are those that the command is known to call. */
export function runsNoTest(command: string, scripts: ReadonlySet<string> = new Set()): boolean {
  return command.split(/&&|\|\||[;|\n()]/).every((part) => {
    const statement = part.trim().replace(PREFIX, "");
    // A script runner's scripts are judged as commands of their own.
    const runsScripts =
      SCRIPTS.some(({ runners }) => runners.test(statement.split(" ")[0] ?? "")) &&
      (/\b(run|run-[sp]|t|test)\b/.test(statement) || scripts.has(statement.split(" ")[1] ?? ""));
    return (
      runsScripts ||
      HOUSEKEEPING.test(statement) ||
      STATIC_CHECKS.some((start) => `${statement} `.startsWith(`${start} `))
    );
  });
}

/** The files that a runner means by `file`, which may be a path from some project's folder or the name of a class. */
async function filesOf(file: string, tests: readonly Test[], projects: Projects): Promise<string[]> {
  const { tree } = projects;
  const [language] = ecosystemsOf(file);
  if (file === "" || (tree.files.has(file) && !language?.census?.namesFilesByProject)) return language ? [file] : [];
  const ending = `/${language ? file : file.split(/[.\\]/).at(-1)}`;
  const alike = tree.paths.filter((path) => `/${language ? path : stemOf(path)}`.endsWith(ending) && isCode(path));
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
