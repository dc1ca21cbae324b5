// Statements that pass something on through the shell, as `./lint.sh || failed=1` does to `exit $failed`, mean nothing apart.
import { parse } from "unbash";
import { readScript, UNKNOWN } from "./script.ts";

const ONLY_PRINTS = /^(echo|printf)$/;
/** After it, a failure no longer ends the script. */
const LENIENT = /^set \+\w*e/;
/** `$?` before any command of the statement itself has ended. */
const READS_LAST_STATUS = /^[^;|&\n]*\$\{?\?/;

export interface Range {
  start: number;
  end: number;
}

/** A stretch of a script that has to run as one. Other statements may stand between its members. */
export interface Group extends Range {
  members: Range[];
}

interface Part extends Range {
  /** Whether it is a plain command whose assignments can be read from its text. */
  isConstant: boolean;
  /** The earlier statements on which it depends. */
  sources: Part[];
}

/** Inside `(( ))` a variable needs no dollar sign. */
function namesIn(text: string): string[] {
  const arithmetic = [...text.matchAll(/\(\(.*/g)].flatMap(([line]) => line.match(/\w+/g) ?? []);
  return [...arithmetic, ...[...text.matchAll(/\$\{?[#!]?(\w+)/g)].map(([, name = ""]) => name)];
}

/** The groups of `source`, in order. They do not overlap. */
export function groupsIn(source: string): Group[] {
  const groups: Group[] = [];
  const setters = new Map<string, Part[]>();
  const inBackground: Part[] = [];
  /** The files written by statements that may fail. A later statement that reads one decides in their place. */
  const reports: (Part & { path: string })[] = [];
  let previous: Part[] = [];
  let lenient: Part[] = [];
  for (const { pos: start, end, background, command } of parse(source).commands) {
    const text = source.slice(start, end);
    const isConstant = command.type === "Command" && !/[$`]|^read /.test(text);
    const { commands, assigned, outputs } = readScript(text);
    const programs = commands.map(({ words: [program = ""] }) => program);
    const direct = [
      ...namesIn(text)
        .map((name) => (assigned.includes(name) ? [] : (setters.get(name) ?? [])))
        .filter((all) => all.length > 1 || all.some(({ isConstant }) => !isConstant))
        .flat(),
      ...(READS_LAST_STATUS.test(text) ? previous : []),
      ...(programs.includes("wait") ? inBackground : text.includes("$!") ? inBackground.slice(-1) : []),
      ...reports.filter(({ path }) => commands.some(({ words, stdin }) => words.includes(path) || stdin === path)),
    ];
    const sources = [...new Set(direct.flatMap((one) => [...one.sources, one]))];
    const part: Part = { start, end, isConstant, sources };
    // One that only assigns or prints decides nothing, so it joins a group only through a later one that uses it.
    const mayDecide = text.startsWith("((") || programs.some((one) => !ONLY_PRINTS.test(one));
    if (sources.length > 0 && mayDecide) addGroup(groups, [...lenient, ...sources, part]);

    for (const name of new Set(assigned)) setters.set(name, [...(setters.get(name) ?? []), part]);
    if (background) inBackground.push(part);
    if (commands[0]?.statement.mayFail)
      reports.push(
        ...outputs.flatMap(({ path }) => (path.startsWith("/dev/") || path.includes(UNKNOWN) ? [] : { ...part, path })),
      );
    if (LENIENT.test(text)) lenient = [part];
    previous = [part];
  }
  return groups;
}

/** The last of `members` is the latest statement so far, so the groups that overlap are at the end of `groups`. */
function addGroup(groups: Group[], members: readonly Range[]): void {
  const first = Math.min(...members.map(({ start }) => start));
  const overlapping = groups.splice(groups.findLastIndex(({ end }) => end <= first) + 1);
  groups.push({
    start: Math.min(first, overlapping[0]?.start ?? first),
    end: members.at(-1)?.end ?? first,
    members: [...new Set([...overlapping.flatMap((group) => group.members), ...members])],
  });
}
