// Pull requests after their campaigns: what a poll sees of them, and the operator's wish to go on with one.
import { unownedPulls } from "../../../src/campaign/pull/watched.ts";

export function seeLeftPull(sim) {
  const pull = sim.random.pick(unownedPulls(sim.journal.state()).filter(({ sight }) => sight.state === "open"));
  if (!pull || !sim.faulty(0.5)) return;
  const waiting = sim.random.chance(0.5) ? [{ subject: `s${sim.random.below(4)}`, title: "A review" }] : [];
  const state = sim.faulty(0.1) ? sim.random.pick(["merged", "closed"]) : "open";
  const sight = { state, ci: "1 passed", approvers: [], waiting: state === "open" ? waiting : [], trouble: null };
  sim.facts.record(`github:${++sim.serial}`, { type: "pull.seen", url: pull.url, sight });
}

export function takeUpOffer(sim) {
  const state = sim.journal.state();
  const pull = unownedPulls(state).find(({ newsSeq }) => newsSeq !== null);
  if (!pull || !sim.faulty(0.5)) return;
  const options = { label: null, pullRequest: false, approvePlan: false, startFrom: "head" };
  const goal = `Go on with ${pull.number}.`;
  sim.loop.order({ type: "goal.queued", id: `g${state.seq}`, goal, words: goal, resumesPull: pull.number, ...options });
}

export function resumedTerms(sim, number) {
  if (number === undefined) return {};
  const pull = sim.journal.state().pulls.find((one) => one.number === number);
  if (!pull) throw new Error("The world said no.");
  return { branch: pull.branch, push: "allowed", approvePlan: false, resumes: resumed(pull, sim.newCommit()) };
}

export const resumed = ({ number, url }, head) => ({
  ...{ number, url, head, title: "A change", issue: null, unsealed: [], unrelated: [], notes: [] },
  brief: { lane: "short", approach: "So.", criteria: ["Works."] },
});
