export const MAX_ATTEMPTS = 3;
/** Conflicts, a failed grade of the whole goal and feedback on a pull request draw on this, not on the attempts. */
export const MAX_FOLLOW_UPS = 3;
export const MAX_REMINDERS = 2;
export const MAX_PARTS = 50;
export const MAX_GOAL_CHARS = 500_000;
export const MAX_WAITING_GOALS = 20;
export const MAX_ADVISOR_QUESTIONS = 3;
export const MAX_REVIEW_NOTES = 100;
/** For this many past results, the worker's conversation is kept for a revision to go on with. */
export const KEPT_CONVERSATIONS = 5;
/** How many faults outside its goal a campaign keeps. */
export const MAX_NOTICED = 100;
/**
 * How many of a queue's ended tickets stay in the state, where they can be revived. Older ones are archived in an event,
 * which keeps snapshots, the status and each job's start fast without a second store.
 */
export const KEPT_ENDED_TICKETS = 30;
/** How many of its open pull requests OMS keeps an eye on after their campaigns. */
export const MAX_WATCHED_PULLS = 200;
/** After a restart or a suspend, GitHub has this long to be heard before a wait for its checks can run out. */
export const CATCH_UP_MS = 5 * 60_000;
export const EMPTY_POLLS_TO_COMPLETE = 2;
/** A worker that was still writing this long after it started was making progress, so its counts start again. */
export const HEALTHY_RUN_MS = 10 * 60_000;

export const MAIN_KEY = "main";
/** The goal's own ticket takes this key when the goal is split. */
export const WHOLE_KEY = "whole-goal";
