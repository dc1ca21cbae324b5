// Green checks say nothing about code that none of them ran.
import { posix } from "node:path";
import type { Plan } from "../../campaign/verification.ts";
import type { Ecosystem } from "../../ecosystems/ecosystem.ts";
import {
  ecosystemsOf,
  isCode,
  isConfiguration,
  isDocumentation,
  isFixture,
  isManifest,
} from "../../ecosystems/paths.ts";
import { sha256 } from "../../platform/digest.ts";
import { anywhere, underGlobs } from "../../platform/glob.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { CheckRun } from "../gather/checks.ts";
import { Imports } from "../imports.ts";
import { Projects, ROOT } from "./projects.ts";
import { type CheckCoverage, coverageOf } from "./tested.ts";

const MAX_NAMED_FILES = 10;

export interface Uncovered {
  /** Names these very files, so that the operator's yes holds for a later attempt that changes no other. */
  id: string;
  paths: string[];
  problems: string[];
}

/** The changed files that no test of `runs` can have looked at. Null when there are none. */
export async function uncoveredBy(
  checks: Plan["checks"],
  runs: readonly CheckRun[],
  base: Tree,
  candidate: Tree,
): Promise<Uncovered | null> {
  const changed = base.differences(candidate).filter((path) => !isDocumentation(path));
  if (changed.length === 0) return null;
  const projects = await Projects.in(candidate);
  const coverages: CheckCoverage[] = [];
  const reasons: string[] = [];
  const declared: string[] = [];
  for (const check of checks) {
    const run = runs.find(({ name }) => name === check.name);
    if (!run) continue;
    const coverage = await coverageOf(check, run, projects);
    if (coverage.whyNone) reasons.push(`the check ${check.name} ${coverage.whyNone}`);
    else coverages.push(coverage);
    if (run.exit === 0 || !coverage.whyNone) declared.push(...(check.covers ?? []));
  }
  const isDeclared = underGlobs(declared);
  const open = changed.filter((path) => !isDeclared(path));
  const gaps =
    coverages.length > 0
      ? await gapsIn(await withoutRemovedProjects(open, base, projects), coverages, projects)
      : new Map(open.length > 0 ? [[`No test ran: ${reasons.join("; ")}.`, open]] : []);
  if (gaps.size === 0) return null;
  const paths = [...gaps.values()].flat().sort();
  const problems = [...gaps].map(([reason, files]) => {
    const more = files.length > MAX_NAMED_FILES ? ` and ${files.length - MAX_NAMED_FILES} more` : "";
    return `${reason} Not covered: ${files.slice(0, MAX_NAMED_FILES).join(", ")}${more}.`;
  });
  return { id: sha256(JSON.stringify(["uncovered", paths])).slice(0, 16), paths, problems };
}

/** A project that is gone has nothing left to test. */
async function withoutRemovedProjects(paths: readonly string[], base: Tree, now: Projects): Promise<readonly string[]> {
  if (paths.every((path) => now.tree.files.has(path))) return paths;
  const before = await Projects.in(base);
  return paths.filter((path) => now.tree.files.has(path) || before.of(path) === now.of(path));
}

/** The files that are not covered, by the reason. */
async function gapsIn(
  paths: readonly string[],
  coverages: readonly CheckCoverage[],
  projects: Projects,
): Promise<Map<string, string[]>> {
  const tested = coverages.flatMap((coverage) => coverage.tested);
  const languages = [...new Set(tested.map(({ language }) => language))];
  const imports = new Imports(projects);
  const answers = new Map<string, boolean>();
  const reaches = async (language: Ecosystem, project: string): Promise<boolean> => {
    const key = `${language.name} ${project}`;
    const direct = tested.filter((place) => place.language === language).map((place) => place.project);
    answers.set(key, answers.get(key) ?? (await imports.leadsTo(project, direct, language)));
    return answers.get(key) === true;
  };
  const native = new Map(languages.map((language) => [language, anywhere(language.paths?.nativeSources ?? [])]));
  let texts: string[] | undefined;

  const gaps = new Map<string, string[]>();
  for (const path of paths) {
    const project = projects.of(path);
    const isData = !isCode(path) || isFixture(path);
    // The seal answers for settings. Data at the root may serve any project.
    if (isManifest(path) || isConfiguration(path) || (isData && (project === ROOT || /(^|\/)\./.test(path)))) continue;
    const able = languages.filter(
      (language) => isData || ecosystemsOf(path).includes(language) || native.get(language)?.(path),
    );
    let isCovered = false;
    for (const language of able) isCovered ||= await reaches(language, project);
    if (isCovered) continue;
    // A test may run a program of another language, or one from another project, by its file name.
    texts ??= (await Promise.all(coverages.map((coverage) => coverage.texts()))).flat();
    const name = able.length > 0 ? path : posix.basename(path);
    if (texts.some((text) => text.includes(name))) continue;
    const where = project === ROOT ? "outside the projects that have tests" : `in ${project}/`;
    const reason =
      able.length > 0 ? `No test check reaches the code ${where}.` : `No test check runs ${posix.extname(path)} files.`;
    gaps.set(reason, [...(gaps.get(reason) ?? []), path]);
  }
  return gaps;
}
