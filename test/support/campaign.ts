import { expect, onTestFinished } from "vitest";
import { progressOf } from "../tools/rehearsal/models.ts";
import { Rehearsal } from "../tools/rehearsal/rehearsal.ts";
import { ADDER } from "./projects.ts";
import { git, makeRepo } from "./repo.ts";

export { ADDER, FIX, oneTicket, SOUND, testOf, WRONG } from "./projects.ts";

/** A rehearsal that is closed when the test ends. */
export function rehearse(script, { files = ADDER, repo = makeRepo(files), ...options } = {}) {
  const rehearsal = new Rehearsal({
    repo,
    script,
    patienceMs: Number(process.env.OMS_PATIENCE_SECONDS ?? 120) * 1000,
    ...options,
  });
  onTestFinished(() => rehearsal.close());
  return rehearsal;
}

/** "pass/fail" is a passed check and a failing grade. */
export const verdicts = ({ attempts }) =>
  attempts.map(({ verification, grade }) => `${verification}/${grade?.verdict}`);

export function expectCompleted(status, ...attempts) {
  expect(status.campaign).toMatchObject({ state: "completed", reason: null });
  expect(verdicts(status.tickets[0])).toEqual(attempts);
}

export const fileOnBranch = ({ repo }, { campaign }, path) => git(repo, "show", `${campaign.branch}:${path}`);

/** What the last request of a role had seen: its assignment, and each tool's result after that. */
export function lastSeenBy(rehearsal, role, number, key) {
  const all = rehearsal
    .turns(role)
    .map(progressOf)
    .filter((progress) => key === undefined || progress.key === key);
  const { assignment, results } = all.findLast((progress) => number === undefined || progress.number === number);
  return { assignment, results: results.slice(1).map(({ text }) => text) };
}

/** Holds a role's requests, from the one for which `when` is true, until `release` is called. */
export function gate(role, when = () => true) {
  const held = { reached: false };
  const opened = new Promise((resolve) => Object.assign(held, { release: () => resolve() }));
  held.intercept = (turn, actual) => {
    if (actual !== role || !when(progressOf(turn), turn)) return;
    held.reached = true;
    return opened;
  };
  return held;
}

/** Answers the first `times` matching requests of a role with `reply`. */
export function fault(role, reply, { times = 1, when = () => true } = {}) {
  let left = times;
  return (turn, actual) => (actual === role && when(progressOf(turn), turn) && left-- > 0 ? reply(turn) : undefined);
}

export const either =
  (...intercepts) =>
  async (turn, role) => {
    for (const intercept of intercepts) {
      const reply = await intercept(turn, role);
      if (reply) return reply;
    }
  };
