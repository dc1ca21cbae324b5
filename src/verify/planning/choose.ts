// Picks the checks: every step of CI that can run, and from the manifests each kind of check that CI does not give.
import type { Call } from "../../shell/follow.ts";
import { nameOf } from "../../shell/programs.ts";
import type { Candidate } from "./candidates.ts";
import type { DetectedProject } from "./projects.ts";
import { purposeOf } from "./words.ts";

/** Tests that are not the ordinary run. They are run too, but do not stand in for the manifests' own. */
const SPECIAL =
  /(?<![a-z])(e2e|end.to.end|integration|acceptance|smoke|bench|perf|fuzz|examples?|docs?|browsers?|visual|stress|conformance)(?![a-z])/i;
const NARROW =
  /^(-p|--package|--filter|-F|--workspace=.*|workspace|--scope|-run|-k|--test|--example|--doc|--no-default-features|--since|--changed|affected)$/;
/** Options that change only what is reported. */
const REPORTING = /^-.*(verbose|cover|report|color|quiet|ci$)|^-v+$|^-q$|^run$/;
/** Options that run the same tests in another way, and the values of some. */
const VARIANT = /^-.*(features|race|release|tags|locked|count|timeout|profile)/;
const VARIANT_WITH_VALUE = /^-(?!-(all|no-default)-).*(features|tags|timeout|reporter|profile|count)$/;

export const isTest = ({ kind }: Candidate): boolean => kind === "test";
type Work = Pick<Candidate, "run" | "cwd" | "calls">;
const leavesOf = ({ calls }: Work): Call[] => calls.filter(({ called }) => called.length === 0);

/** Whether it tests a part of the project, or in a special way. */
function isSecondary({ job, calls: [first], projects }: Candidate): boolean {
  const words = first?.words ?? [];
  const isNarrow = words.some((word) => NARROW.test(word)) || first?.cwd !== (projects[0]?.folder ?? ".");
  return job !== null && (isNarrow || SPECIAL.test([job.title, ...words.filter((word) => !/^-/.test(word))].join(" ")));
}

/** What the commands that led to another were given, besides the names of what they call. */
function argumentsTo(call: Call | null): string[] {
  if (!call) return [];
  const isName = (word: string): boolean =>
    call.called.includes(nameOf(word)) || /^(run|run-script|t|-s|--silent|--)$/.test(word);
  return [...call.inner.slice(1).filter((word) => !isName(word)), ...argumentsTo(call.caller)];
}

/** What it does, as a line for each command: exactly, apart from its reports, or apart from the way of running. */
function workOf(candidate: Work, detail: "exact" | "reports" | "variants"): string[] {
  return leavesOf(candidate).map((call) => {
    const { cwd, variables } = call;
    const passed = argumentsTo(call.caller);
    const [words, inner] = [
      [...call.words, ...passed],
      [...call.inner, ...passed],
    ];
    if (detail === "exact") return JSON.stringify([cwd, variables, words]);
    const own = inner.filter((word) => !REPORTING.test(word));
    if (detail === "reports") return JSON.stringify([cwd, variables, own]);
    const isVariant = (word: string, at: number): boolean =>
      REPORTING.test(word) || VARIANT.test(word) || VARIANT_WITH_VALUE.test(inner[at - 1] ?? "");
    return `${[cwd, ...inner.filter((word, at) => !isVariant(word, at))].join(" ")} `;
  });
}

function isCovered(one: Work, others: readonly Work[], detail: Parameters<typeof workOf>[1]): boolean {
  const done = others.flatMap((other) => workOf(other, detail));
  const own = workOf(one, detail);
  return own.length > 0 && own.every((work) => done.some((other) => work.startsWith(other)));
}

/** Whether `checks` run every command of `one`, just as it does. */
export const isRunBy = (one: Candidate, checks: readonly Work[]): boolean =>
  checks.some(({ run, cwd }) => run === one.run && cwd === one.cwd) ||
  (one.isSimple === true && isCovered(one, checks, "exact"));

/** Whether it does the work of others again. A script of the project's own does so only if nothing but a report differs. */
function repeats(one: Candidate, others: readonly Candidate[]): boolean {
  const commandOf = ({ cwd, calls }: Candidate): string =>
    JSON.stringify([cwd, one.isOwn && calls[0]?.variables, calls[0]?.words.filter((word) => !REPORTING.test(word))]);
  const toolOf = ({ calls: [first] }: Candidate): string | undefined => first && purposeOf(first)?.tool;
  const alike = others.filter(({ kind }) => kind === one.kind);
  if (isRunBy(one, alike)) return true;
  if (!one.isSimple) return false;
  if (alike.some((other) => commandOf(other) === commandOf(one)) || isCovered(one, alike, "reports")) return true;
  if (one.isOwn || !one.kind) return false;
  // A tool that already tests or builds the project has compiled it.
  const compiles =
    one.kind === "build" &&
    others.some((other) => other.cwd === one.cwd && other.kind !== "lint" && toolOf(other) === toolOf(one));
  return compiles || isCovered(one, alike, "variants");
}

/** The best of each kind comes first. Known failures refer to checks by name, and it gets the plain one. */
export function choose(projects: readonly DetectedProject[], candidates: readonly Candidate[]): Candidate[] {
  const usual = candidates.filter(({ job }) => !job);
  const rank = (one: Candidate): number =>
    Number(isTest(one)) * 20 -
    Number(isSecondary(one)) * 10 +
    Number(usual.some((other) => isCovered(other, [one], "variants"))) * 4 +
    Number(/test|unit/i.test(one.job?.title ?? "")) * 2 -
    Number(/cov/i.test(`${one.job?.title} ${one.run}`)) * 3;
  const possible = candidates.filter(({ job, obstacle }) => job && !obstacle);
  const ranks = new Map(possible.filter(({ prepares }) => !prepares).map((one) => [one, rank(one)]));
  const chosen: Candidate[] = [];
  for (const [one] of [...ranks].sort(([, left], [, right]) => right - left))
    if (!repeats(one, chosen)) chosen.push(one);

  const add = (project: DetectedProject | undefined, forced?: Candidate): void => {
    const isGiven = (one: Candidate): boolean =>
      chosen.some(
        (other) =>
          other.kind === one.kind &&
          (project?.isFallback ||
            repeats(one, [other]) ||
            (other.projects.some((its) => its === project) && !isSecondary(other))),
      );
    const own = usual.filter((one) => one.projects[0] === project && !one.obstacle);
    const isTested =
      forced || own.some(isTest) || chosen.some((one) => isTest(one) && one.projects.some((its) => its === project));
    const added = isTested || project?.folder === "." ? own.filter((one) => !isGiven(one)) : [];
    const at = chosen.findIndex((one) => isTest(one) && isSecondary(one));
    chosen.splice(at < 0 ? chosen.length : at, 0, ...added, ...(forced ? [forced] : []));
  };
  const ordered = projects.toSorted((left, right) => Number(left.folder !== ".") - Number(right.folder !== "."));
  for (const project of ordered) if (!project.isFallback) add(project);
  for (const project of projects)
    if (project.isFallback && !chosen.some((one) => isTest(one) && !isSecondary(one))) add(project);
  // A test that may not work in the sandbox is better than none.
  const doubt = (one: Candidate): number => Number(Boolean(one.job)) + Number(isSecondary(one));
  const [last] = candidates
    .filter((one) => isTest(one) && !one.obstacle?.isHarmful)
    .sort((left, right) => doubt(left) - doubt(right));
  if (last && !chosen.some(isTest)) add(last.projects[0], last);
  // All checks share one checkout, so only the job of the main test may prepare it.
  const main = chosen.find((one) => isTest(one) && one.job);
  const before = main ? possible.slice(0, Math.max(0, possible.indexOf(main))) : [];
  return [...chosen, ...before.filter(({ job, prepares }) => prepares && job === main?.job)];
}

/** Each project's builds, then its linters, then its tests. The steps of one job keep their order, since one may need another. */
export function inRunningOrder(chosen: readonly Candidate[], all: readonly Candidate[]): Candidate[] {
  const folderOf = (one: Candidate): string =>
    (one.job ? chosen.find(({ job }) => job === one.job) : one)?.projects[0]?.folder ?? ".";
  const folders = [".", ...all.filter((one) => chosen.includes(one)).map(folderOf)];
  const placeOf = (one: Candidate): number => {
    const steps = one.job ? all.filter((other) => other.job === one.job && chosen.includes(other)) : [one];
    const at = steps.indexOf(one);
    const phase = steps.slice(0, at + 1).some(isTest)
      ? 2
      : steps.slice(at).some(({ kind, prepares }) => kind === "build" || prepares)
        ? 0
        : 1;
    return (folders.indexOf(folderOf(one)) * 3 + phase) * all.length + all.indexOf(one);
  };
  return chosen.toSorted((left, right) => placeOf(left) - placeOf(right));
}
