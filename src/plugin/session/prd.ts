import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import type { Event } from "./reducer.ts";
import { type Decision, needRoom, needStage, nextNumber, refuse, standing } from "./stages.ts";
import type { Prd, Session, Story } from "./state.ts";

export interface StoryDraft {
  title: string;
  acceptanceCriteria: string[];
  priority: number;
}

export function needPrd(session: Session): Prd {
  if (session.prd) return session.prd;
  throw new OmsError("This session has no PRD.", 'Call prd with action "init" and the task.');
}

export function findStory(session: Session, storyId: string | null): Story {
  const { stories } = needPrd(session);
  const story = stories.find(({ id }) => id === storyId);
  if (story) return story;
  throw new OmsError(
    `There is no story ${storyId ?? "without a storyId"}.`,
    `The stories are: ${stories.map(({ id }) => id).join(", ") || "none yet"}.`,
  );
}

/** The lowest priority number that does not pass yet. */
export function nextStory({ stories }: Prd): Story | undefined {
  return stories.filter(({ passes }) => !passes).sort((one, other) => one.priority - other.priority)[0];
}

function newStory({ title, acceptanceCriteria, priority }: StoryDraft, number: number, now: string): Story {
  return {
    id: `US-${String(number).padStart(3, "0")}`,
    title,
    acceptanceCriteria: acceptanceCriteria.map((criterion) => ({ criterion, verified: false })),
    passes: false,
    rejected: false,
    priority,
    createdAt: now,
    updatedAt: now,
  };
}

const needOpenWork = (session: Session): void => needStage(session, ["planning", "executing"], "Changing the PRD");

/** A PRD that is already there stays, so that an interrupted loop can begin again from its first step. */
export function initPrd(session: Session, task: string): Event[] {
  if (session.prd) return [];
  needOpenWork(session);
  return [{ type: "prd-written", prd: { task, refined: false, stories: [] } }];
}

export function refinePrd(
  session: Session,
  task: string | undefined,
  drafts: readonly StoryDraft[],
  now: string,
): Event[] {
  needOpenWork(session);
  if (session.prd?.stories.some(({ passes, rejected }) => passes || rejected)) {
    throw new OmsError("Stories of this PRD have been reviewed, and refining would discard them.", 'Use "add-story".');
  }
  const stories = drafts.map((draft, at) => newStory(draft, at + 1, now));
  return [{ type: "prd-written", prd: { task: task ?? session.prd?.task ?? session.goal, refined: true, stories } }];
}

export function addStory(session: Session, draft: StoryDraft, now: string): Event[] {
  needOpenWork(session);
  const { stories } = needPrd(session);
  needRoom(stories.length, defaults.limits.stories, "stories");
  return [{ type: "story-written", story: newStory(draft, nextNumber(stories), now) }];
}

export function verifyCriterion(session: Session, storyId: string, index: number, verified: boolean): Event[] {
  needOpenWork(session);
  const story = findStory(session, storyId);
  const present = story.acceptanceCriteria[index];
  if (!present)
    throw new OmsError(
      `${storyId} has no criterion ${index}.`,
      `It has ${story.acceptanceCriteria.length}, counted from 0.`,
    );
  if (present.verified === verified) return [];
  const acceptanceCriteria = story.acceptanceCriteria.with(index, { ...present, verified });
  return [{ type: "story-written", story: { ...story, acceptanceCriteria, passes: false } }];
}

/** The approval must hold now. Later stories change the files, and the last gates judge the whole. */
export function markPasses(session: Session, storyId: string, tree: string): Decision {
  const story = findStory(session, storyId);
  if (story.passes) return { events: [] };
  const key = `story:${storyId}`;
  const approval = session.gatesRequired || session.review ? standing(session, key, tree) : "approved";
  if (story.acceptanceCriteria.length === 0 || story.acceptanceCriteria.some(({ verified }) => !verified)) {
    return refuse(key, `${storyId} has criteria that are not verified.`);
  }
  if (approval !== "approved") return refuse(key, `The approval of ${storyId} is ${approval}.`);
  return { events: [{ type: "story-written", story: { ...story, passes: true, rejected: false } }] };
}

export function unmarkPasses(session: Session, storyId: string): Event[] {
  needOpenWork(session);
  const story = findStory(session, storyId);
  const acceptanceCriteria = story.acceptanceCriteria.map(({ criterion }) => ({ criterion, verified: false }));
  return [{ type: "story-written", story: { ...story, acceptanceCriteria, passes: false } }];
}

export function logProgress(session: Session, message: string | null, now: string): Event[] {
  needRoom(session.progress?.match(/^\[/gm)?.length ?? 0, defaults.limits.progressLines, "progress entries");
  const heading = session.progress === null ? `# Progress\n# Task: ${session.prd?.task ?? session.goal}\n\n` : "";
  const text = heading + (message === null ? "" : `[${now}] ${message}\n`);
  return text ? [{ type: "progress-written", text }] : [];
}
