// How a repository writes its commit messages, as its history and its linter's settings show.
import { oneLine } from "../platform/text.ts";
import type { Git } from "./git.ts";

const RECENT_COMMITS = 30;
const EXAMPLES = 10;
/** Fewer commits than this show no habit. */
const MIN_COMMITS = 3;
export const WIDTH = 72;
export const MAX_SUBJECT_CHARS = 120;

const CONVENTIONAL = {
  pattern: /^(?!(?:fixup|squash)!)[a-z]+(\([^()]+\))?!?: \S/,
  usual: /^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^()]+\))?!?: \S/,
  rule: 'Subjects follow Conventional Commits: "type: what" or "type(scope): what".',
};
/** A tracker's key, such as ABC-123, is no area: a model would have to invent one. */
const PREFIXES = [
  CONVENTIONAL,
  { pattern: /^(?![A-Z]+-\d)[\w./*-]+(, ?[\w./*-]+)*: \S/, rule: 'Subjects start with the area, as in "area: what".' },
  { pattern: /^\[(?![A-Z]+-\d|#\d)[^\]]+\]:? ?\S/, rule: 'Subjects start with a tag, as in "[area] what".' },
];
const COMMITLINT = /^(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+)$/;

export interface Convention {
  /** Recent subjects, newest first. */
  examples: string[];
  prefix: { pattern: RegExp; rule: string } | null;
  maxSubjectChars: number;
}

export async function readConvention(git: Git, commit: string): Promise<Convention> {
  const [log, names] = await Promise.all([
    git.list([
      "log",
      "-z",
      "--no-merges",
      "--no-show-signature",
      `-${RECENT_COMMITS}`,
      "--format=%an%n%s",
      commit,
      "--",
    ]),
    git.list(["ls-tree", "-z", "--name-only", commit]),
  ]);
  const subjects = log
    .map((entry) => entry.split("\n"))
    // A forge adds the number of the pull request when it merges.
    .flatMap(([author, subject = ""]) => (author?.endsWith("[bot]") ? [] : [subject.replace(/ \(#\d+\)$/, "")]));
  const isUsual = (pattern: RegExp): boolean =>
    subjects.length >= MIN_COMMITS && subjects.filter((one) => pattern.test(one)).length * 3 >= subjects.length * 2;
  const linter = names.find((name) => COMMITLINT.test(name));
  const settings = linter && (await git.optional(["cat-file", "blob", `${commit}:${linter}`]));
  const habit = PREFIXES.find((prefix) => isUsual("usual" in prefix ? prefix.usual : prefix.pattern));
  const longestUsual = subjects.map(({ length }) => length).sort((a, b) => a - b)[Math.floor(subjects.length * 0.75)];
  return {
    examples: subjects.slice(0, EXAMPLES).map((subject) => oneLine(subject, MAX_SUBJECT_CHARS)),
    prefix: settings?.includes("config-conventional") ? CONVENTIONAL : (habit ?? null),
    maxSubjectChars: Math.min(MAX_SUBJECT_CHARS, Math.max(WIDTH, longestUsual ?? 0)),
  };
}

/** Null for a subject that keeps to the convention. */
/** GitHub runs no workflow for a commit with such a mark, so a red pull request would seem to have no CI. */
export const skipsCi = (message: string): boolean =>
  /\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|^skip-checks: ?true/im.test(message);

export function subjectMistake(subject: string, { prefix, maxSubjectChars }: Convention): string | null {
  if (prefix && !prefix.pattern.test(subject)) return prefix.rule;
  return subject.length > maxSubjectChars ? `A subject has at most ${maxSubjectChars} characters.` : null;
}
