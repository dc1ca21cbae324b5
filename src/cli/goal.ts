// Goals that reach the queue without passing through a model: `oms --goal`, and review notes marked in the diff.
import { statSync } from "node:fs";
import type { GoalRequest } from "../campaign/goal/events.ts";
import { isRunningOrQueued } from "../campaign/goal/waiting.ts";
import { MAX_GOAL_CHARS } from "../campaign/limits.ts";
import type { Note } from "../campaign/ticket/notes.ts";
import { goalRequest, revisionRequest } from "../conductor/accept.ts";
import { readAttachments } from "../conductor/attachments.ts";
import { messageOf, OmsError } from "../platform/errors.ts";
import { readUnicode } from "../platform/files.ts";
import { giveOrder } from "../runtime/campaign-loop.ts";
import type { CampaignJournal } from "../runtime/facts.ts";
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

export function queueGoal(repository: Repository, goal: string, followUp = false): Promise<void> {
  return queueOnce(repository, goal, async (journal) => {
    const services = openServices(repository, "oms", journal);
    return goalRequest({
      ...{ goal, words: goal, label: null, pullRequest: false, approvePlan: false },
      startFrom: followUp ? "last_result" : "head",
      attachments: await readAttachments(services, { words: goal, typed: goal, images: [] }, process.cwd()),
    });
  });
}

export async function queueNotes(repository: Repository, branch: string, notes: Note[]): Promise<void> {
  const request = revisionRequest(branch, notes, { words: notes.map(({ text }) => text).join("\n") });
  await queueOnce(repository, request.goal, async () => request);
}

/** The same goal comes twice when a command is run again after a detach, or when notes are sent again after a kill. */
async function queueOnce(
  repository: Repository,
  goal: string,
  makeRequest: (journal: CampaignJournal) => Promise<GoalRequest>,
): Promise<void> {
  const journal = openJournal(repository);
  try {
    if (isRunningOrQueued(journal.state(), goal)) return;
    const refused = giveOrder(journal, { type: "goal.queued", ...(await makeRequest(journal)) });
    if (refused) throw new OmsError(refused, "`oms status` lists the goals.");
  } finally {
    journal.close();
  }
}
