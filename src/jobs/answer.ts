// An answer to a goal, with what OMS itself saw of the places and commands that support it.

import type { Answer } from "../campaign/goal/events.ts";
import type { DraftAnswer } from "../campaign/replies.ts";
import { OmsError } from "../platform/errors.ts";
import { redact } from "../platform/redact.ts";
import { oneLine } from "../platform/text.ts";
import { jobWorktree } from "../runtime/paths.ts";
import type { CommandResult } from "../verify/run-command.ts";
import { Tree } from "../workspace/tree.ts";
import { COMMAND_LIMITS } from "./command-tool.ts";
import type { JobContext } from "./context.ts";

const KEPT_OUTPUT_CHARS = 1000;

/** What a read-only role looks at, and the commands that it has run there. */
export interface Subject {
  commit: string;
  base: string;
  ran: Map<string, CommandResult>;
}

export async function confirmAnswer(context: JobContext, subject: Subject, draft: DraftAnswer): Promise<Answer> {
  const { services, campaign, job } = context;
  const worktree = jobWorktree(services.repository, campaign, job);
  const named = draft.places.map((place) => ({ ...place, path: worktree.nameOf(place.path) }));
  const texts = await (await Tree.read(services.git, subject.commit)).texts(named.map(({ path }) => path));
  const places = named.map(({ path, line, shows }) => {
    const quote = texts.get(path)?.replace(/\n$/, "").split("\n")[line - 1];
    return { path, line, shows: redact(shows), quote: quote === undefined ? null : oneLine(redact(quote), 200) };
  });
  const commands = [];
  for (const { command, shows } of draft.commands) {
    const { exit, output } = subject.ran.get(command) ?? (await runNow(context, subject, command));
    commands.push({ command: redact(command), shows: redact(shows), exit, output: output.slice(-KEPT_OUTPUT_CHARS) });
  }
  return { text: redact(draft.text), commit: subject.commit, places, commands };
}

/** For a command that the model ran in its own shell, before a restart, or not at all. */
async function runNow(context: JobContext, { commit, base }: Subject, command: string): Promise<CommandResult> {
  const options = { timeoutSeconds: COMMAND_LIMITS.callSeconds, showBase: true };
  try {
    return await context.busy("Running a command", () => context.verifier.run(commit, command, base, options));
  } catch (error) {
    if (error instanceof OmsError) return { exit: null, output: `Not run: ${error.message}`, durationMs: 0 };
    throw error;
  }
}
