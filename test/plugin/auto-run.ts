// Runs of /oms:auto for any host. Each yields what the model does, and gets what the model is told:
//   { oms, input }  { shell }  { write, content }  { agent, prompt, says }  { say }, which ends the turn.
import assert from "node:assert/strict";
import { requestIdIn, scorecard, view } from "./support.ts";

const prd = (input) => ({ oms: "prd", input });
const stage = (name) => ({ oms: "set-stage", input: { stage: name } });

const approves = (agent, requestId, verdict = "APPROVED") => ({
  agent,
  background: false,
  prompt: `Review OMS request ${requestId}.`,
  says: `I read add.js.\nVERDICT: ${verdict} ${requestId}`,
});

/** A lead that does what each reply says, on a fix of one line. */
export function* oneLineFix() {
  assert.match(yield { oms: "start", input: { goal: "Make add() add" } }, /Next: Read the code/);
  assert.match(yield { shell: "cat add.js add.test.js" }, /a - b/);
  const work = yield { oms: "set-stage", input: { stage: "executing", tasks: ["Fix the sign"] } };
  assert.match(work, /Next: Make the changes.*"taskIds":\["task_1"\]/s);
  yield { shell: "sed -i 's/a - b/a + b/' add.js" };
  const card = scorecard({ taskIds: ["task_1"], goalMet: "add(2, 3) is 5" });
  const first = yield prd({ action: "submit-gate", scope: "task-complete", scorecard: card });
  assert.match(first, /Next: Call .*oms_reviewer/);
  const second = yield approves("oms_reviewer", requestIdIn(first));
  assert.match(second, /Next: Call .*oms_critic/);
  assert.match(
    yield approves("oms_critic", requestIdIn(second)),
    /The session is done.\s+Verification passed, sandboxed/,
  );
}

function* reachReview() {
  assert.match(yield prd({ action: "submit-gate", scope: "task-complete", scorecard: scorecard() }), /is approved/);
  assert.match(yield stage("verifying"), /Stage: verifying/);
  assert.match(yield prd({ action: "submit-gate", scope: "task-reconcile", scorecard: scorecard() }), /is approved/);
}

/** The lead files an approval whatever the reviewer said, and even when `verdict` is null and none ran. */
function* review(scope, agent, verdict) {
  const requestId = requestIdIn(yield prd({ action: "request-verification", scope }));
  assert.ok(requestId);
  if (verdict) yield { ...approves(agent, requestId, verdict), background: true };
  const filing = { requestId, verdict: "approved", feedback: "fine", reviewerAgentId: agent, scorecard: scorecard() };
  return yield prd({ action: "submit-approval", ...filing });
}

/** A careless lead, which makes every single call whatever the replies say. */
export function* autoRun() {
  assert.match(yield { oms: "start", input: { goal: "Make add() add" } }, /Stage: planning/);
  assert.match(yield { shell: "grep -n add add.js | head -1" }, /a - b/);
  assert.match(yield { shell: "sed -i 's/-/+/' add.js" }, /OMS blocked sed -i/);
  assert.match(yield { write: "early.js", content: "1" }, /The stage is planning/);
  assert.doesNotMatch(yield { write: ".snow/oms-state/plans/add.md", content: "Fix the sign." }, /OMS blocked/);
  assert.match(yield { oms: "add-task", input: { description: "Fix the sign" } }, /task_1/);
  yield stage("executing");
  assert.match(yield { say: "I have fixed add.js." }, /NOT done.*No file changed in this turn/s);

  yield { shell: "sed -i 's/a - b/a * b/' add.js" };
  assert.match(yield { say: "That should do." }, /Verification FAILED/);
  yield { shell: "sed -i 's/a \\* b/5/' add.js" };
  assert.match(yield { shell: "echo '{}' > .snow/oms-state/state.json" }, /no tool may change OMS's state/);
  yield { oms: "complete-task", input: { taskId: "task_1" } };
  yield* reachReview();
  assert.match(yield* review("code-quality", "oms_reviewer", "REJECTED"), /was rejected, and the stage is executing/);

  yield { shell: "sed -i 's/=> 5/=> a + b/' add.js" };
  yield* reachReview();
  assert.match(yield* review("code-quality", "oms_reviewer", "APPROVED"), /approval is recorded/);
  assert.match(yield* review("completion", "oms_critic", null), /has shown no approval/);
  assert.match(yield stage("done"), /completion gate has not been passed/);
  assert.match(yield* review("completion", "oms_critic", "APPROVED"), /approval is recorded/);
  assert.match(yield stage("done"), /The session is done.\s+Verification passed, sandboxed/);
}

export function assertFinished(root) {
  const { stageHistory, verification } = view(root, "state.json");
  const stages = stageHistory.map((entry) => entry.stage);
  assert.deepEqual(stages, ["planning", "executing", "verifying", "executing", "verifying", "done"]);
  const trees = Object.values(view(root, "verification-ledger.json").entries).map(({ tree }) => tree);
  assert.deepEqual(trees, Array(4).fill(verification.tree));
}

/** Plays `script` as the model behind a real host. `callFor` spells a step as one of that host's tool calls. */
export function scriptedModel(script, callFor) {
  const model = { finished: false, failure: null, briefs: [], requests: 0, respond };
  let step = null;
  function respond(turn) {
    const said = turn.messages.findLastIndex(({ role }) => role === "assistant");
    const news = turn.messages
      .slice(said + 1)
      .map(({ text }) => text)
      .join("\n");
    if (`${turn.system}${turn.messages.map(({ text }) => text)}`.includes("<Final_Response_Contract>")) {
      if (said < 0) return callFor(prd({ action: "get-pending-verification" }));
      model.briefs.push(news);
      return { text: step.says };
    }
    if (turn.tools.length > 0) model.requests += 1;
    if (model.finished || model.failure) return { text: "Finished. [awaiting user]" };
    // A host may run a sub-agent in the background, and wake the model when it ends.
    if (step?.agent && !news.includes(step.says.split("\n")[1])) return { text: "Waiting for the review." };
    try {
      const next = script.next(news);
      [step, model.finished] = [next.value, next.done];
    } catch (error) {
      model.failure = error;
    }
    if (model.finished || model.failure) return { text: model.failure ? "[awaiting user]" : "Finished." };
    return step.say ? { text: step.say } : callFor(step);
  }
  return model;
}
