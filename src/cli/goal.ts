// `oms --goal`: the goal goes into the journal's queue, and the session starts it, so no model has to pass it on.
import { statSync } from "node:fs";
import { isGiven } from "../campaign/goal/waiting.ts";
import { MAX_GOAL_CHARS } from "../campaign/limits.ts";
import { goalRequest } from "../conductor/accept.ts";
import { readAttachments } from "../conductor/attachments.ts";
import { messageOf, OmsError } from "../platform/errors.ts";
import { readUnicode } from "../platform/files.ts";
import { giveOrder } from "../runtime/campaign-loop.ts";
import { openJournal, openServices } from "../runtime/services.ts";
import type { Repository } from "../workspace/repository.ts";

export interface GoalOptions {
  goal?: string;
  goalFile?: string;
  followUp?: boolean;
}

export function readGoal({ goal, goalFile }: GoalOptions): string {
  const text = (goalFile === undefined ? (goal ?? "") : readGoalFile(goalFile)).replaceAll("\r\n", "\n").trim();
  if (!text) throw new OmsError("The goal is empty.", "Say what should change.");
  return text;
}

function readGoalFile(path: string): string {
  try {
    // No character takes more than four bytes.
    if (statSync(path).size > 4 * MAX_GOAL_CHARS) throw new Error("it is too large");
    return readUnicode(path);
  } catch (error) {
    throw new OmsError(
      `The goal cannot be read from ${path}: ${messageOf(error)}`,
      `Name a UTF-8 text file of at most ${MAX_GOAL_CHARS} characters.`,
    );
  }
}

export async function queueGoal(repository: Repository, goal: string, followUp = false): Promise<void> {
  const journal = openJournal(repository);
  try {
    // The same command, run again after a detach, only resumes.
    if (isGiven(journal.state(), goal)) return;
    const services = openServices(repository, "oms", journal);
    const request = goalRequest({
      ...{ goal, words: goal, label: null, pullRequest: false, approvePlan: false },
      startFrom: followUp ? "last_result" : "head",
      attachments: await readAttachments(services, { words: goal, typed: goal, images: [] }, process.cwd()),
    });
    const refused = giveOrder(journal, { type: "goal.queued", ...request });
    if (refused) throw new OmsError(refused, "`oms status` lists the goals.");
  } finally {
    journal.close();
  }
}
