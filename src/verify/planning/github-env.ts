// A step gives variables to the later ones by adding lines to a file, as in `echo A=1 >> $GITHUB_ENV`.
import { groupBy } from "../../platform/lists.ts";
import type { Env } from "../../platform/programs.ts";
import { PROVIDED } from "../../shell/follow.ts";
import { ROOT } from "../../shell/named-files.ts";
import { type Command, pathFrom, readScript, UNKNOWN } from "../../shell/script.ts";
import type { Script } from "./steps.ts";
import { fromScript, UNSET } from "./variables.ts";

/** One `echo`, or several in braces, under no condition. */
const PLAIN_WRITE = /^(echo |\{\s)[^|&]*(>>|\| *tee -a) *"?\$\{?GITHUB_ENV\}?"?$/;

/** The variables that a step plainly passes on, and its text without those commands. Any other write to the file stays. */
export function takePassedOn({ text, cwd, env }: Script): { variables: Env; rest: string } {
  const { commands } = readScript(text, pathFrom(ROOT, cwd), { ...UNSET, ...PROVIDED, ...env });
  const writes = [...groupBy(commands, ({ statement }) => statement)].flatMap(([statement, own]) => {
    const lines = own.filter(({ words: [program = ""] }) => !/^(tee|pwd)$/.test(program)).map(assignmentIn);
    return PLAIN_WRITE.test(statement.text) && lines.every((line) => line !== null) ? { statement, lines } : [];
  });
  return {
    variables: fromScript(Object.fromEntries(writes.flatMap(({ lines }) => lines))),
    rest: writes.reduceRight(
      (rest, { statement: { start, text } }) => `${rest.slice(0, start)}true${rest.slice(start + text.length)}`,
      text,
    ),
  };
}

function assignmentIn({ words: [program, line = "", ...more] }: Command): [string, string] | null {
  const [, name, value = ""] = /^(\w+)=(.*)$/.exec(line) ?? [];
  return program === "echo" && more.length === 0 && name && !value.includes(UNKNOWN) ? [name, value] : null;
}
