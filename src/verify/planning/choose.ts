// Picks one project's checks. Every check runs on each attempt, so few are taken.
import type { CheckKind } from "../../campaign/verification.ts";
import type { Candidate } from "./candidates.ts";
import type { Call } from "./meaning.ts";

const MOST: Record<CheckKind, number> = { build: 3, types: 1, lint: 2, test: 3 };
/** Words of jobs and commands that are not the ordinary test run. */
const SPECIAL =
  /(?<![a-z])(e2e|end.to.end|integration|acceptance|smoke|bench\w*|perf\w*|fuzz\w*|miri|sanitiz\w*|[atm]san|valgrind|nightly|beta|canary|wasm\w*|cross|msrv|minimal|minimum|compat\w*|downstream|ecosystem|examples?|docs?|website|storybook|size|mutation|browsers?|visual|stress|conformance|no.std|codeql|release|publish|deploy|pages|android|ios)(?![a-z])/i;
const NARROW =
  /^(-p|--package|--filter|-F|--workspace=.*|workspace|--scope|-run|-k|--test|--example|--doc|--no-default-features|--since|--changed|affected)$/;
/** Options that run the same tests in another way. */
const VARIANT =
  /^-.*(features|race|release|verbose|cover|tags|locked|report|color|count|timeout|profile|quiet|ci$)|^-v+$|^-q$/;

const workOf = ({ calls, kind }: Candidate): Call[] => calls.filter(({ purpose }) => purpose?.kind === kind);

/** What each of its tools is asked to look at. */
function subjectsOf(candidate: Candidate): string[] {
  const subjects = workOf(candidate).map(({ words, cwd, purpose }) => {
    const own = words.slice(
      Math.max(
        0,
        words.findIndex((word) => word.includes(purpose?.tool ?? "")),
      ) + 1,
    );
    const isVariant = (word: string, index: number): boolean =>
      VARIANT.test(word) ||
      word === "run" ||
      /^-.*(features|tags|timeout|reporter|profile|count)$/.test(
        own[index - 1]?.replace(/^--(all|no-default)-.*/, "") ?? "",
      );
    return [cwd, purpose?.tool, ...own.filter((word, index) => !isVariant(word, index))].join(" ");
  });
  return subjects.length > 0 ? subjects : [`${candidate.cwd} ${candidate.calls.at(-1)?.words.join(" ")}`];
}

const toolsOf = (candidate: Candidate): string[] => workOf(candidate).map(({ purpose }) => purpose?.tool ?? "");

export function isSame(left: Candidate, right: Candidate): boolean {
  return left.cwd === right.cwd && subjectsOf(left).join() === subjectsOf(right).join();
}

/** Whether it tests a part of the project, or in a special way. */
function isSecondary({ job, calls, cwd, projects }: Candidate): boolean {
  const words = calls[0]?.words ?? [];
  const isNarrow = words.some((word) => NARROW.test(word)) || (calls[0]?.cwd ?? cwd) !== (projects[0]?.folder ?? ".");
  return (
    isNarrow ||
    SPECIAL.test(
      words
        .filter((word, index) => !/^-|\//.test(word) && !/^--(exclude|ignore|skip)/.test(words[index - 1] ?? ""))
        .join(" "),
    ) ||
    SPECIAL.test(job?.title ?? "")
  );
}

/** Drops what repeats the work of an earlier one. Another job that runs the same tool is mostly a variant. */
function distinct(candidates: readonly Candidate[]): Candidate[] {
  const kept: Candidate[] = [];
  for (const candidate of candidates) {
    const done = kept.flatMap(subjectsOf);
    const repeats =
      subjectsOf(candidate).every((subject) =>
        done.some((other) => subject === other || subject.startsWith(`${other} `)),
      ) ||
      (kept.length > 0 &&
        candidate.kind === "test" &&
        candidate.job !== kept[0]?.job &&
        candidate.calls[0]?.cwd === kept[0]?.calls[0]?.cwd &&
        (candidate.calls.length === 1 || toolsOf(candidate).length === 0 || /cov/.test(candidate.run)));
    if (!repeats) kept.push(candidate);
  }
  return kept;
}

/** `ci` and `usual`, which the manifests gave, are of one kind. */
function best(ci: readonly Candidate[], usual: readonly Candidate[], kind: CheckKind): Candidate[] {
  const isUsual = (candidate: Candidate): boolean => usual.some((other) => isSame(candidate, other));
  const rank = (candidate: Candidate): number =>
    Number(isUsual(candidate)) * 4 +
    Number(/test|unit/i.test(candidate.job?.title ?? "")) * 2 -
    Number(/cov/i.test(`${candidate.job?.title} ${candidate.calls[0]?.names}`)) * 3;
  const sorted = ci.toSorted((left, right) => rank(right) - rank(left));
  const isClear = ({ obstacle }: Candidate): boolean => !obstacle;
  const isOrdinary = (candidate: Candidate): boolean => !isSecondary(candidate);
  const tiers = [sorted.filter(isClear).filter(isOrdinary), usual.filter(isClear)];
  if (kind === "test") tiers.push(sorted.filter(isClear));
  const tier = tiers.find((candidates) => candidates.length > 0) ?? [];
  return tier[0]?.job ? distinct(tier).slice(0, MOST[kind]) : tier;
}

/** A test that may not work in the sandbox, for a repository that has no other. */
export function lastResort(candidates: readonly Candidate[]): Candidate[] {
  const tests = candidates.filter(({ kind, obstacle }) => kind === "test" && !obstacle?.isHarmful);
  const rank = (candidate: Candidate): number =>
    Number(Boolean(candidate.job)) + Number(Boolean(candidate.job) && isSecondary(candidate));
  return tests.toSorted((left, right) => rank(left) - rank(right)).slice(0, 1);
}

/** In the order in which they run, since tests may need the build. */
export function choose(candidates: readonly Candidate[], forced: readonly Candidate[] = []): Candidate[] {
  const ci = candidates.filter(({ job }) => job);
  const pick = (kind: CheckKind, among: readonly Candidate[]): Candidate[] =>
    best(
      among.filter((one) => one.kind === kind),
      candidates.filter((one) => !one.job && one.kind === kind),
      kind,
    );
  const tests = forced.length > 0 ? forced : pick("test", ci);
  const [first] = tests;
  // A tool that tests also compiles, so its own build step adds nothing.
  const isNeeded = (step: Candidate): boolean =>
    first !== undefined &&
    step.job === first.job &&
    ci.indexOf(step) < ci.indexOf(first) &&
    !toolsOf(step).some((tool) => toolsOf(first).includes(tool));
  const builds = pick("build", ci.filter(isNeeded));
  const tested = tests.flatMap(({ calls }) => calls.map(({ words, cwd }) => `${cwd} ${words.join(" ")}`));
  const isInTests = (step: Candidate): boolean =>
    Boolean(step.job) &&
    workOf(step).length > 0 &&
    workOf(step).every(({ words, cwd }) => tested.includes(`${cwd} ${words.join(" ")}`));
  const statics = [...pick("types", ci), ...pick("lint", ci)].filter(
    (step) => !isInTests(step) || candidates.some((other) => !other.job && isSame(step, other)),
  );
  return [...builds, ...statics, ...tests];
}
