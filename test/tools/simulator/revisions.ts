// The operator's reviews of results, which may be of an earlier campaign, or come while another runs.
import { latestResults } from "../../../src/campaign/goal/history.ts";
import { resumedTerms } from "./pulls.ts";

export function sendNotes(sim) {
  const state = sim.journal.state();
  const result = sim.random.pick(latestResults(state).filter(({ ending }) => ending === "completed"));
  if (!result || state.waiting.length > 0 || !sim.faulty(0.5)) return;
  const notes = Array.from({ length: 1 + sim.random.below(2) }, (_, index) => ({
    place: null,
    text: `Note ${index}.`,
  }));
  sim.loop.order(revisionOrder(`r${state.seq}`, result.branch, notes));
}

export const revisionOrder = (id, branch, notes) => ({
  ...{ type: "goal.queued", id, goal: `Revise ${id}.`, words: "Change it.", revises: { branch, notes } },
  ...{ label: null, pullRequest: false, approvePlan: false, startFrom: "head" },
});

export function revisedTerms(sim, revises) {
  if (!revises) return {};
  const state = sim.journal.state();
  const terms = revised(state, revises, sim.random.chance(0.5));
  const pull = state.pulls.find(({ branch }) => branch === revises.branch);
  return pull ? { ...resumedTerms(sim, pull.number), revision: { ...terms.revision, result: null } } : terms;
}

export function revised(state, { branch, notes }, hadProof) {
  const { id, base, commit } = latestResults(state).find((one) => one.branch === branch);
  const brief = { lane: "short", approach: "So.", criteria: ["Works."], proof: { required: true, reason: "So." } };
  const result = {
    ...{ head: commit, base, title: "A change", description: "", brief, hadProof },
    ...{ unsealed: [], unrelated: [], notes: [], approved: [], notWaived: [], declined: [] },
  };
  const worker = id === state.campaign.id ? state.campaign.worker : null;
  return { branch, base, push: "never", approvePlan: false, revision: { notes, noticed: [], worker, result } };
}
