// The set-up and checks that a repository's CI and manifests imply. Nothing of the repository is run.
import known from "../../../config/verify/commands.json" with { type: "json" };
import { readScript } from "../../shell/script.ts";
import { type Candidate, callsOf, fromManifests } from "./candidates.ts";
import type { Checkout } from "./checkout.ts";
import { choose, inRunningOrder, isRunBy, isTest } from "./choose.ts";
import { fromJob } from "./ci-candidates.ts";
import { githubJobs } from "./github.ts";
import { gitlabJobs } from "./gitlab.ts";
import { type DetectedProject, isAside, projectsIn } from "./projects.ts";
import { type Job, never, type Step, type Steps, unreadJob } from "./steps.ts";

const MAX_CHECKS = 50;
const MAX_NAME_CHARS = 56;
const MAX_COMMAND_CHARS = 10_000;
const MAX_JOBS = 300;
const INSTALL_FLAGS = known.installFlags.split(" ");

/** `given` are the checks of .oms.json, which replace those that are detected. */
export function detect(root: Checkout, given?: readonly Step[]): Steps {
  const projects = projectsIn(root);
  const others = known.otherCi.split(" ").filter((path) => root.has(path));
  const jobs = [
    ...githubJobs(root),
    ...gitlabJobs(root),
    ...others.map((path) => unreadJob(path, path, never("belongs to a CI system that OMS does not read"))),
  ].map((job, at) =>
    at < MAX_JOBS ? job : unreadJob(job.source, job.source, never(`comes after ${MAX_JOBS} other jobs`)),
  );
  const candidates = [
    ...jobs.flatMap((job) => fromJob(job, projects, root)),
    ...projects.filter(({ isOptional }) => !isOptional).flatMap((project) => fromManifests(project, projects, root)),
  ].map((one) =>
    one.run.length > MAX_COMMAND_CHARS || one.run.includes("\0")
      ? { ...one, obstacle: never("is too long, or is not text") }
      : one,
  );
  const wanted = choose(projects, candidates);
  const chosen = wanted.toSorted((left, right) => Number(isTest(right)) - Number(isTest(left))).slice(0, MAX_CHECKS);
  const used = new Set(
    chosen.flatMap(({ projects }) => projects.filter(({ folder }, index) => index === 0 || !isAside(folder))),
  );
  const installed = projects.filter((project) => used.has(project) || (project.folder === "." && !project.isFallback));

  const running = given?.map((check) => ({ ...check, calls: callsOf(check, root) })) ?? chosen;
  const whyNot = (one: Candidate): string =>
    one.obstacle?.reason ??
    (given
      ? "is not among the checks of .oms.json"
      : wanted.includes(one)
        ? `comes after ${MAX_CHECKS} other checks`
        : one.prepares
          ? "prepares files for other steps than the main test"
          : "repeats a check with other options");
  const leftOut = candidates
    .filter((one) => (one.job || (one.obstacle && !given)) && !isRunBy(one, running))
    // Checks come before the steps that only prepare or report.
    .sort((left, right) => Number(Boolean(right.kind || right.isOwn)) - Number(Boolean(left.kind || left.isOwn)))
    .map((one) => ({ run: one.written ?? one.run, cwd: one.cwd, source: one.source, reason: whyNot(one) }))
    .filter((one, at, all) => all.findIndex(({ run, cwd }) => run === one.run && cwd === one.cwd) === at);
  const names = namesOf(chosen, projects);
  const isOutsideCi = (one: Candidate): boolean =>
    (one.kind === "lint" || one.kind === "types") &&
    !candidates.some((other) => other.job && other.kind === one.kind) &&
    chosen.some((other) => other.job && isTest(other) && other.projects[0] === one.projects[0]);
  return {
    setup: installed
      .toSorted((left, right) => Number(left.folder !== ".") - Number(right.folder !== "."))
      .flatMap((project) => setupOf(project, chosen)),
    checks: inRunningOrder(chosen, candidates).map((one) => {
      const { run, cwd, source, kind, prepares } = one;
      return { name: names[chosen.indexOf(one)] ?? "", run, cwd, kind: prepares ? "build" : (kind ?? "lint"), source };
    }),
    leftOut,
    outsideCi: chosen.flatMap((one, index) => (isOutsideCi(one) && names[index]) || []),
  };
}

/** The stack's standard command, which is cached by the manifests, with the options that CI finds it needs. */
function setupOf(project: DetectedProject, chosen: readonly Candidate[]): Step[] {
  const { setup, folder: cwd, source } = project;
  if (!setup) return [];
  const jobs = new Set(chosen.flatMap(({ job, projects }): Job[] => (job && projects.includes(project) ? [job] : [])));
  const installer = project.ecosystem.install?.installers.find(({ command }) => setup.match(command)?.[0] === setup);
  for (const job of jobs) {
    const commands = job.scripts.flatMap((script) => readScript(script.text, script.cwd).commands);
    const words = commands.find((one) => one.cwd === cwd && installer?.command.test(one.words.join(" ")))?.words ?? [];
    const flags = words.filter((word) => INSTALL_FLAGS.includes(word) && !setup.includes(word));
    if (flags.length > 0) return [{ run: [setup, ...flags].join(" "), cwd, source: job.source }];
  }
  return [{ run: setup, cwd, source }];
}

/** Known failures refer to checks by name, so a check from CI is named as the manifests' check of its kind would be. */
function namesOf(chosen: readonly Candidate[], projects: readonly DetectedProject[]): string[] {
  const names = new Set<string>();
  return chosen.map(({ kind, name: own, calls: [first], projects: [project] }) => {
    const folder = project?.folder ?? ".";
    const beside = projects.filter((one) => one.folder === folder && !one.isFallback && one.checks.length > 0);
    const stack = beside.length > 1 && project && !project.isFallback ? `${project.ecosystem.name}-` : "";
    const place = folder === "." ? "" : `${folder.replace(/[\p{Cc}:]/gu, "_")}:`;
    const script = first?.called.find((name) => /^(?!pre|post)[\w:.-]+$/.test(name)) ?? "check";
    const stem = `${place}${stack}${own ?? kind ?? script}`.slice(-MAX_NAME_CHARS);
    let name = stem;
    for (let number = 2; names.has(name); number++) name = `${stem}-${number}`;
    names.add(name);
    return name;
  });
}
