// What makes one Claude the conductor: no tools of its own, a greeting, and a way to be woken.
import { closeSync, constants, existsSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { CONDUCTOR_PROFILE, type Profile } from "../engines/claude/settings.ts";
import { shellWord } from "../platform/text.ts";

/** A waiting hook is killed after its timeout, and the default is ten minutes. This is near the most a timer holds. */
const WAITER_TIMEOUT_SECONDS = 24 * 86_400;

const wakePipe = (controlFolder: string): string => join(controlFolder, "wake");

/**
 * A hook waits on a pipe, in the background. When it exits with 2, Claude starts a turn with what it printed, and
 * the operator's half-typed line is untouched. Every prompt, a wake included, starts the next waiter; the lock keeps it to one.
 */
export function conductorProfile(controlFolder: string, greeting: string): Profile {
  const pipe = wakePipe(controlFolder);
  if (!existsSync(pipe)) execaSync("mkfifo", ["-m", "600", pipe]);
  const waiter = {
    type: "command",
    command: `exec 9>${shellWord(`${pipe}.lock`)}; flock -n 9 && read -r wake <${shellWord(pipe)} || exit 0; echo "$wake" >&2; exit 2`,
    timeout: WAITER_TIMEOUT_SECONDS,
    asyncRewake: true,
    rewakeMessage: "OMS event:",
    rewakeSummary: "OMS wake",
  };
  const greet = { type: "command", command: `printf %s ${shellWord(JSON.stringify({ systemMessage: greeting }))}` };
  return {
    ...CONDUCTOR_PROFILE,
    hooks: { SessionStart: [greet, waiter], UserPromptSubmit: [waiter], PreToolUse: [waiter], Stop: [waiter] },
  };
}

/** False when no waiter is listening just now. */
export function wakeConductor(controlFolder: string, line: string): boolean {
  try {
    const pipe = openSync(wakePipe(controlFolder), constants.O_WRONLY | constants.O_NONBLOCK);
    try {
      writeSync(pipe, `${line}\n`);
    } finally {
      closeSync(pipe);
    }
    return true;
  } catch {
    return false;
  }
}

/** What the operator typed, out of a prompt. A wake comes as a prompt too, and leaves nothing. */
export function typedWords(prompt: string): string {
  if (prompt.trimStart().startsWith("<task-notification>")) return "";
  return prompt.replace(/<\/?pasted_content[^>\n]{0,100}>\n?/g, "").trim();
}
