// The set-up and checks that a repository's CI and manifests imply. Nothing of the repository is run.
import known from "../../../config/verify/commands.json" with { type: "json" };
import { type Candidate, fromJob, fromManifests } from "./candidates.ts";
import type { Checkout } from "./checkout.ts";
import { choose, lastResort } from "./choose.ts";
import { githubJobs } from "./github.ts";
import { gitlabJobs } from "./gitlab.ts";
import { type DetectedProject, isAside, projectsIn } from "./projects.ts";
import { simplesOf } from "./shell.ts";
import type { Job, Step, Steps } from "./steps.ts";

const MAX_CHECKS = 50;
const MAX_NAME_CHARS = 56;
const MAX_COMMAND_CHARS = 10_000;
const MAX_JOBS = 300;
const INSTALL_FLAGS = known.installFlags.split(" ");

const isTest = ({ kind }: Candidate): boolean => kind === "test";

export function detect(root: Checkout): Steps {
  const projects = projectsIn(root);
  const jobs = [...githubJobs(root), ...gitlabJobs(root)].slice(0, MAX_JOBS);
  const candidates = [
    ...jobs.flatMap((job) => fromJob(job, projects, root)),
    ...projects.filter(({ isOptional }) => !isOptional).flatMap((project) => fromManifests(project, projects, root)),
  ].filter(({ run }) => run.length <= MAX_COMMAND_CHARS && !run.includes("\0"));
  const chosen = chooseAll(projects, candidates).slice(0, MAX_CHECKS);
  const used = new Set(
    chosen.flatMap(({ projects }) => projects.filter(({ folder }, index) => index === 0 || !isAside(folder))),
  );
  const installed = projects.filter((project) => used.has(project) || (project.folder === "." && !project.isFallback));
  const keyOf = ({ run, cwd }: Step): string => `${cwd} ${run}`;
  const seen = new Set(chosen.map(keyOf));
  const leftOut: Steps["leftOut"] = [];
  for (const { run, cwd, source, obstacle } of candidates) {
    if (!obstacle || seen.has(keyOf({ run, cwd, source }))) continue;
    seen.add(keyOf({ run, cwd, source }));
    leftOut.push({ run, cwd, source, reason: obstacle.reason });
  }
  const checks = named(chosen, projects);
  const isOutsideCi = (one: Candidate): boolean =>
    ["lint", "types"].includes(one.kind) &&
    !candidates.some((other) => other.job && other.kind === one.kind) &&
    chosen.some((other) => other.job && isTest(other) && other.projects[0] === one.projects[0]);
  return {
    setup: installed
      .toSorted((left, right) => Number(left.folder !== ".") - Number(right.folder !== "."))
      .flatMap((project) => setupOf(project, chosen)),
    checks,
    leftOut,
    outsideCi: chosen.flatMap((one, index) => (isOutsideCi(one) && checks[index]?.name) || []),
  };
}

function chooseAll(projects: readonly DetectedProject[], candidates: readonly Candidate[]): Candidate[] {
  const own = (project: DetectedProject | undefined): Candidate[] =>
    candidates.filter((one) => one.projects[0] === project);
  const isMain = (project: DetectedProject): boolean =>
    !project.isFallback || own(project).some((one) => one.job && isTest(one) && !one.obstacle);
  const main = projects
    .filter(isMain)
    .sort((left, right) => Number(left.folder !== ".") - Number(right.folder !== "."));
  const chosen: Candidate[] = [];
  // CI may run tests that belong to no stack that OMS knows.
  for (const project of [...main, undefined]) {
    const isDone = (one: Candidate): boolean =>
      project !== undefined && chosen.some((other) => other.kind === one.kind && other.projects.includes(project));
    const open = own(project).filter((one) => !isDone(one));
    const picked = choose(open);
    const isWanted =
      picked.some(isTest) ||
      project?.folder === "." ||
      (project && !project.isOptional && own(project).some((one) => isTest(one) && isDone(one)));
    if (isWanted) chosen.push(...picked);
  }
  for (const project of projects.filter((one) => !isMain(one))) {
    if (chosen.some(isTest)) break;
    chosen.push(...choose(own(project)).filter(({ kind }) => !chosen.some((other) => other.kind === kind)));
  }
  if (chosen.some(isTest)) return chosen;
  const forced =
    [...projects, undefined].map((project) => lastResort(own(project))).find((tests) => tests.length > 0) ?? [];
  const project = forced[0]?.projects[0];
  return forced.length > 0
    ? [...chosen.filter((one) => one.projects[0] !== project), ...choose(own(project), forced)]
    : chosen;
}

/** The stack's standard command, which is cached by the manifests, with the options that CI finds it needs. */
function setupOf(project: DetectedProject, chosen: readonly Candidate[]): Step[] {
  const { setup, folder: cwd, source } = project;
  if (!setup) return [];
  const jobs = new Set(chosen.flatMap(({ job, projects }): Job[] => (job && projects.includes(project) ? [job] : [])));
  const installer = project.ecosystem.install?.installers.find(({ command }) => setup.match(command)?.[0] === setup);
  for (const job of jobs) {
    const simples = job.scripts.flatMap((script) => simplesOf(script.text, script.cwd));
    const words = simples.find((one) => one.cwd === cwd && installer?.command.test(one.words.join(" ")))?.words ?? [];
    const flags = words.filter((word) => INSTALL_FLAGS.includes(word) && !setup.includes(word));
    if (flags.length > 0) return [{ run: [setup, ...flags].join(" "), cwd, source: job.source }];
  }
  return [{ run: setup, cwd, source }];
}

/** Known failures refer to checks by name, so a check from CI is named as the manifests' check of its kind would be. */
function named(chosen: readonly Candidate[], projects: readonly DetectedProject[]): Steps["checks"] {
  const names = new Set<string>();
  return chosen.map(({ run, cwd, source, kind, name: own, projects: [project] }) => {
    const folder = project?.folder ?? ".";
    const beside = projects.filter((one) => one.folder === folder && !one.isFallback && one.checks.length > 0);
    const stack = beside.length > 1 && project && !project.isFallback ? `${project.ecosystem.name}-` : "";
    const place = folder === "." ? "" : `${folder.replace(/[\p{Cc}:]/gu, "_")}:`;
    const stem = `${place}${stack}${own ?? kind}`.slice(-MAX_NAME_CHARS);
    let name = stem;
    for (let number = 2; names.has(name); number++) name = `${stem}-${number}`;
    names.add(name);
    return { name, run, cwd, kind, source };
  });
}
