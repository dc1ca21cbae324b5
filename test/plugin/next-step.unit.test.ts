// Walks the states with right and wrong calls, edits, reviews and messages. After each, it takes the step that the
// reply names, reading nothing but the reply, and that step must be accepted.
import "./stand-ins.ts";
import fc from "fast-check";
import { expect, test } from "vitest";
import { rig } from "./rig.ts";
import { approvalIn, requestIdIn, scorecard } from "./support.ts";

const STORY = { title: "Answer", acceptanceCriteria: ["It is 42"], priority: 1 };
const pending = async (oms) => (await oms.session()).review?.requestId ?? "none";
const submitAnswer = (answer) => (oms) => oms.toReview({ "answer.txt": `${answer}\n` });
const reviewerSays = (verdict) => async (oms) =>
  oms.agentSays("oms_critic", `VERDICT: ${verdict} ${await pending(oms)}`);
const each = (names, act) => Object.fromEntries(names.map((name) => [name, (oms) => act(oms, name)]));

const MOVES = {
  ...each(["planning", "executing", "verifying", "done"], (oms, stage) => oms.stage(stage)),
  ...each(["task-complete", "task-reconcile"], (oms, scope) => oms.gate(scope)),
  ...each(["code-quality", "completion"], (oms, scope) => oms.prd("request-verification", { scope })),
  ...each(["No. Do not do this", "Stop, just explain", "Go on"], (oms, message) => oms.user(message)),
  ...Object.fromEntries(
    ["42", "41", "sealed", "red", "offline"].map((answer) => [`submit ${answer}`, submitAnswer(answer)]),
  ),
  failReconcile: (oms) => oms.gate("task-reconcile", { pass: false }),
  passAlone: (oms) => oms.gate("task-complete", { taskIds: ["task_1"] }),
  addTask: (oms) => oms.call("add-task", { description: "More" }),
  addStory: (oms) => oms.prd("refine", { stories: [STORY] }),
  fileUnseen: async (oms) => oms.approve(await pending(oms)),
  reject: reviewerSays("REJECTED"),
  approveUnnamed: (oms) => oms.agentSays("oms_reviewer", "VERDICT: APPROVED"),
  stray: (oms) => oms.ran("./report", { "answer.txt": "7\n" }),
  endTurn: (oms) => oms.stop("All done."),
};

const replyOf = (call) => Promise.resolve(call).catch(({ message }) => message);

function stepIn(reply) {
  const [, ...steps] = reply.split(/^Next: /m);
  expect(steps, reply).toHaveLength(1);
  // No reply says both to go on and to wait.
  if (/^(Show|Tell|Decide|The user has paused)/.test(steps[0])) expect(reply).not.toContain("Go on.");
  return steps[0];
}

let edits = 0;

/** Does what `step` says, as the model, a reviewer or the user. Rejects if OMS refuses that. */
async function take(oms, step) {
  const field = (name) => new RegExp(`${name} \`([\\w-]+)\``).exec(step)?.[1];
  if (step.includes("oms approve")) {
    const reply = await oms.user(approvalIn(step));
    expect(reply).toMatch(/The user (allowed|approved)/);
    return reply;
  }
  const agent = /`subagent-(\w+)`/.exec(step)?.[1];
  if (agent) {
    const reply = await oms.agentSays(agent, `VERDICT: APPROVED ${requestIdIn(step)}`);
    expect(reply).toContain("the approval is recorded");
    return reply;
  }
  const tool = /all `oms-([\w-]+)`/.exec(step)?.[1];
  if (!tool) {
    if (step.includes("cannot run")) oms.write({ "answer.txt": "42\n" });
    return oms.user("Go on");
  }
  if (tool === "resume") {
    await oms.call(tool, { action: field("action") });
    return oms.call(tool, { action: "confirm" });
  }
  if (/^(Make|Fix|Deal|Build)/.test(step)) oms.write({ "answer.txt": `42\n${edits++}\n` });
  const example = /`(\{"pass":true.*?\})`/.exec(step)?.[1];
  return oms.call(tool, {
    ...Object.fromEntries(
      ["action", "scope", "stage", "storyId", "verdict", "reviewerAgentId"].map((name) => [name, field(name)]),
    ),
    tasks: step.includes("`tasks`") ? ["Write 42"] : undefined,
    criterionIndex: Number(field("criterionIndex") ?? 0),
    verified: true,
    requestId: requestIdIn(step),
    scorecard: example ?? scorecard(),
  });
}

test("the step that each reply names is one that the state accepts, and those steps lead to done", async () => {
  const seen = new Set();
  const move = fc.tuple(fc.constantFrom(...Object.keys(MOVES)), fc.integer({ min: 0, max: 2 }));
  const walk = fc.asyncProperty(
    fc.boolean(),
    fc.array(move, { minLength: 6, maxLength: 14 }),
    async (awaitApproval, moves) => {
      const oms = rig();
      let step = stepIn(await oms.call("start", { goal: "Answer", awaitApproval }));
      const follow = async (count) => {
        for (let taken = 0; taken < count && !step.startsWith("Nothing."); taken++) {
          seen.add(step.split(" ", 3).join(" "));
          step = stepIn(await take(oms, step));
        }
      };
      for (const [name, count] of moves) {
        const reply = await replyOf(MOVES[name](oms));
        step = stepIn(reply && !reply.includes("Hard stop") ? reply : await oms.call("get-state"));
        await follow(count);
      }
      await follow(15);
      expect(oms.state()).toMatchObject({ stage: "done", lastGateFailure: null });
    },
  );
  await fc.assert(walk, { seed: 30, numRuns: 25 });
  // Guards against a walk that no longer gets far.
  expect(seen.size).toBeGreaterThanOrEqual(12);
});
