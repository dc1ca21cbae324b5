// What makes one Claude the conductor: no tools of its own, a greeting, and a way to be woken.
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CONDUCTOR_ENGINE } from "../campaign/job/roster.ts";
import { parkedUntil, type State } from "../campaign/state.ts";
import { CONDUCTOR_PROFILE, type Profile } from "../engines/claude/settings.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { packagePath } from "../platform/package.ts";
import { shellWord } from "../platform/text.ts";
import type { Message } from "./attachments.ts";
import { makePipe } from "./pipes.ts";

/** A waiting hook is killed after its timeout, and the default is ten minutes. This is near the most a timer holds. */
const WAITER_TIMEOUT_SECONDS = 24 * 86_400;

const updateFile = (controlFolder: string): string => join(controlFolder, "update");
const warningFile = (controlFolder: string): string => join(controlFolder, "parked");

/**
 * A hook waits on a pipe, in the background. When it exits with 2, Claude starts a turn with what it printed, and
 * the operator's half-typed line is untouched. Every prompt, a wake included, starts the next waiter; the lock keeps it to one.
 */
export function conductorProfile(controlFolder: string, greeting: string): Profile {
  const pipe = makePipe(controlFolder, "model");
  const waiter = {
    type: "command",
    command: `exec 9>${shellWord(`${pipe}.lock`)}; flock -n 9 && read -r wake <${shellWord(pipe)} || exit 0; printf '%s\\n' "$wake" >&2; exit 2`,
    timeout: WAITER_TIMEOUT_SECONDS,
    asyncRewake: true,
    rewakeMessage: "OMS event:",
    rewakeSummary: "OMS wake",
  };
  const greet = { type: "command", command: `printf %s ${shellWord(JSON.stringify({ systemMessage: greeting }))}` };
  const file = shellWord(updateFile(controlFolder));
  const update = { type: "command", command: `mv ${file} ${file}.read 2>/dev/null && cat ${file}.read; true` };
  const warning = shellWord(warningFile(controlFolder));
  const gate = [process.execPath, packagePath("config/claude/parked-prompt.cjs")].map(shellWord).join(" ");
  return {
    ...CONDUCTOR_PROFILE,
    promptGate: `[ ! -e ${warning} ] || ${gate} ${warning}`,
    hooks: { SessionStart: [greet, waiter], UserPromptSubmit: [update, waiter], PreToolUse: [waiter], Stop: [waiter] },
  };
}

/** Leaves a few lines that the model is given with the next prompt, whoever makes it. Null takes them back. */
export function leaveUpdate(controlFolder: string, text: string | null): void {
  const file = updateFile(controlFolder);
  rmSync(file, { force: true });
  if (text === null) return;
  writeFileSync(`${file}.part`, text);
  renameSync(`${file}.part`, file);
}

/** While Claude is parked, a message to the conductor is held back with this warning until it is sent a second time. */
export function warnWhileParked(controlFolder: string, state: State, now: number): void {
  const file = warningFile(controlFolder);
  const until = parkedUntil(state, CONDUCTOR_ENGINE, now);
  if (until === null) {
    for (const path of [file, `${file}.held`]) rmSync(path, { force: true });
    return;
  }
  const warning =
    `Not sent: Claude is at its limit until ${new Date(until).toLocaleString()}, so this may be billed as extra usage.\n` +
    "To send it anyway, press Enter again. If the limit has been lifted, tell the conductor to retry now.";
  if (readIfPresent(file) !== warning) writeAtomic(file, warning);
}

/** Claude wraps a long paste in these tags. The id is random, so the pasted text cannot close them early. */
const PASTE = /<pasted_content([^>\n]{0,100})>.*?(?:<\/pasted_content\1>|$)/gs;
const PASTE_TAG = /<\/?pasted_content[^>\n]{0,100}>\n?/g;

/** What the operator wrote, out of a prompt. A wake comes as a prompt too, and leaves nothing. */
export function readPrompt(prompt: string): Pick<Message, "words" | "typed"> {
  if (prompt.trimStart().startsWith("<task-notification>")) return { words: "", typed: "" };
  return { words: prompt.replace(PASTE_TAG, "").trim(), typed: prompt.replace(PASTE, "\n").trim() };
}
