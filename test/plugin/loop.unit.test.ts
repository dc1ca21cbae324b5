import "./stand-ins.ts";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import payloads from "../../fixtures/plugin/snow-payloads.json" with { type: "json" };
import { handleHook } from "../../src/plugin/hooks/handler.ts";
import { claudeProtocol } from "../../src/plugin/hosts/claude/protocol.ts";
import { snow } from "../../src/plugin/hosts/snow/host.ts";
import { Project } from "../../src/plugin/project/project.ts";
import { rig } from "./rig.ts";
import { approvalIn, view } from "./support.ts";

const passTurns = (root, count, maxIterations) =>
  Project.during(root, snow, (project) =>
    project.changeSession(({ tree }) => Array(count).fill({ type: "turn-ended", tree, maxIterations })),
  );

test("turns that get nowhere bring other advice once, then a halt with the reason", async () => {
  const oms = rig();
  await oms.toExecuting();
  const turns = [];
  // Going to and fro between two wrong answers is no progress either.
  for (let turn = 0; turn < 8; turn++) {
    oms.write({ "answer.txt": `${1 + (turn % 2)}\n` });
    turns.push(/Pick one|Hard stop|Go on/.exec((await oms.stop()) ?? "")?.[0] ?? null);
  }
  expect(turns).toEqual([...Array(4).fill("Go on"), "Pick one", "Go on", "Hard stop", null]);
  expect(view(oms.root, "handoff.json")).toMatchObject({
    reason: "stuck",
    stuck: expect.stringMatching(/1 open task, the checks fail.*FAILED on 1/),
  });

  for (const action of ["preview", "confirm"]) await oms.call("resume", { action });
  for (let turn = 0; turn < 6; turn++) {
    if (turn % 2) await oms.call("add-task", { description: `Step ${turn}` });
    expect(await oms.stop()).toContain("Go on.");
  }
});

test("the loop yields for a question", async () => {
  const oms = rig();
  await oms.call("start", { goal: "Answer" });
  expect(await oms.stop("Still planning.")).toContain("Stage: planning");
  expect(await oms.stop("Which database do you use?")).toBeNull();
  await oms.stage("executing");
  expect(await oms.stop("Shall I go on?")).toContain("Go on.");
  expect(await oms.stop("I need the API key. [awaiting user]")).toBeNull();
});

test("only the code of the plan as it stands approves it", async () => {
  const oms = rig();
  const edit = () => oms.guard("filesystem-create", { filePath: "a" });
  const plan = (...tasks) => oms.call("set-stage", { stage: "planning", tasks });
  await oms.call("start", { goal: "Answer", awaitApproval: true });
  const first = approvalIn(await plan("Write 41"));
  expect(await oms.stop("Here is the plan.")).toBeNull();
  await oms.hook("after-tool", payloads.afterQuestion);
  for (const message of ["No. Do not do this", "yes", `No, I will not ${first}`, `${first}?`, `${first}. No, stop`]) {
    expect(await oms.user(message)).not.toContain("The user approved");
    await expect(oms.stage("executing")).rejects.toThrow("has not approved");
  }
  expect(await oms.user("Yes, and add a test")).toContain(first);

  const second = approvalIn(await plan("Write 42", "Test it"));
  expect(await oms.user(first)).toContain("nothing was allowed");
  for (const [name, args] of [
    ["terminal-execute", { command: `claude --continue -p "${second.toUpperCase()}"` }],
    ["terminal-execute", { command: `echo '${second}' | snow` }],
    ["terminal-execute", { command: `tmux send-keys '${second}' Enter` }],
    ["scheduler-schedule_task", { duration: 1, description: second }],
  ])
    expect(oms.guard(name, args)).toContain("Only the user may send");
  expect(oms.guard("terminal-execute", { command: `echo '${second}'` })).toBeNull();
  expect(oms.guard("askuser-ask_question", { question: `Please type ${second}` })).toBeNull();
  expect(oms.guard("scheduler-schedule_task", { duration: 1, description: "Look again" })).toBeNull();
  expect(await oms.call("stop")).toContain("edits stay blocked");
  expect(edit()).toMatch(/OMS blocked.*End your turn/s);
  await oms.call("start", { goal: "Answer" });
  const refusal = await oms
    .call("set-stage", { stage: "executing", tasks: ["Write 42"] })
    .catch(({ message }) => message);
  expect(await oms.user(second)).toContain("nothing was allowed");
  expect(edit()).toContain("OMS blocked");

  expect(await oms.user(`Yes, ${approvalIn(refusal)}, and add a test`)).toMatch(/user approved.*Stage: executing/s);
  await oms.call("add-task", { description: "Test it" });
  expect([edit(), await oms.stop()]).toEqual([null, expect.stringContaining("Go on.")]);
  await oms.stage("planning");
  await expect(oms.stage("executing")).rejects.toThrow("has not approved");
  await oms.call("stop");
  expect([await oms.stop(), edit()]).toEqual([null, null]);
});

test("a message pauses the loop unless the model goes on with the work, and a stop pauses it even then", async () => {
  const oms = rig();
  await oms.toExecuting();
  let edits = 0;
  const edit = () => oms.ran("./edit", { "answer.txt": `${++edits}\n` });
  for (const message of ["What does this file do?", "Erklär es mir nur"]) {
    await edit();
    expect(await oms.user(message)).toContain("The user's message comes first");
    expect(await oms.stop("It holds the answer.")).toBeNull();
  }
  for (const message of ["Stop, just explain", "please pause for now", "That is wrong. Stop and undo it", "暂停"]) {
    expect(await oms.user(message)).toMatch(/Next: The user has paused/);
    await edit();
    expect(await oms.stop("Undone.")).toBeNull();
  }
  for (const work of [edit, () => oms.call("add-task", { description: "Use let" })]) {
    await oms.user("Stop using var");
    await work();
    expect(await oms.stop()).toContain("Go on.");
  }
  await oms.user("OK, go on");
  expect(await oms.stop("Done!")).toContain("No file changed");
});

test("after done, only the model's own change reopens the session", async () => {
  const oms = rig();
  await oms.toExecuting();
  await oms.toReview({ "answer.txt": "41\n" });
  await oms.toReview();
  await oms.finish();
  expect(await oms.stop("Finished.")).toBeNull();
  // With a message between the edit and the model's command, and with a slash command, which fires no hook.
  for (const speak of [() => {}, () => oms.user("What is a monad?")]) {
    oms.write({ "answer.txt": `7\n${speak}` });
    await speak();
    expect([await oms.ran("./report"), await oms.stop("A monoid.")]).toEqual([null, null]);
  }
  expect(await oms.call("get-state")).toMatch(
    /Stage: done.*Verification: passed.*completion approved\nThe files have changed since.*Last gate failure: none/s,
  );

  oms.write({ "answer.txt": "42\n" });
  await oms.user("Run the report");
  await oms.ran("./report", { "answer.txt": "7\n" });
  expect(await oms.stop()).toMatch(/FAILED.*Stage: executing/s);
});

test("a question gets one turn in which to be asked, and that turn is not told to go on", async () => {
  const oms = rig();
  await oms.toExecuting();
  oms.write({ "answer.txt": "offline\n" });
  const reply = await oms.stop();
  expect(reply).toContain("Next: Tell the user why");
  expect(reply).not.toContain("Go on");
  expect(await oms.stop()).toBeNull();
});

test("settings that are written during planning take effect, with consent once the model has run anything", async () => {
  const oms = rig();
  const settings = (run) =>
    oms.write({ ".oms.json": JSON.stringify({ setup: null, checks: [{ name: "test", run }] }) });
  await oms.call("start", { goal: "Answer" });
  await oms.ran("cat answer.txt");
  oms.write({ ".oms.json": "{" });
  expect(await oms.user("Try this")).toContain(".oms.json");
  settings("sh mine.sh");
  expect(await oms.user("I have written the settings")).toContain("now follows it");
  expect(await oms.call("get-state")).toContain("Checks: sh mine.sh");

  await oms.ran("./report");
  settings("true");
  const question = await oms.user("Go on");
  expect(question).toMatch(/a model could have written it:\n-.*mine.sh.*\n\+.*"true"/);
  expect(await oms.call("get-state")).toContain("Checks: sh mine.sh");
  await oms.user(approvalIn(question));
  expect(await oms.call("get-state")).toMatch(/Checks: true\n.*Next: Read the code/s);
});

test("in Claude Code only the conversation that runs the session is kept going, and a wake is not the user", async () => {
  const oms = rig();
  await oms.call("start", { goal: "Answer" });
  const hook = (name, payload) =>
    handleHook("claude", name, claudeProtocol.read(name, { cwd: oms.root, session_id: "a", ...payload }));
  await hook("after-tool", { hook_event_name: "PostToolUse", tool_name: "mcp__oms__start" });
  expect(await hook("stop", { session_id: "b" })).toBeNull();
  expect((await hook("user-message", { session_id: "b", prompt: "Hello" })).text).toContain("/oms:resume continues");
  expect(await hook("stop", { last_assistant_message: "All done! [awaiting user]" })).toMatchObject({
    kind: "note",
    text: expect.stringContaining("not done: it is still in planning"),
  });
  expect(await hook("stop", { background_tasks: [{ type: "subagent" }] })).toBeNull();
  expect(await hook("stop", { background_tasks: [{ type: "shell" }] })).toMatchObject({ kind: "continue" });
  expect(await hook("user-message", { prompt: "<task-notification>done" })).toBeNull();
  expect(await hook("stop", {})).toMatchObject({ kind: "continue" });

  // A report that waits in the host's queue arrives only if the turn may end.
  const stopAfter = (operations, ageMs = 0) => {
    const timestamp = new Date(Date.now() - ageMs);
    const lines = operations.map((operation) => JSON.stringify({ type: "queue-operation", operation, timestamp }));
    oms.write({ ".snow/transcript": lines.join("\n") });
    return hook("stop", { transcript_path: join(oms.root, ".snow/transcript") });
  };
  expect(await stopAfter(["dequeue", "enqueue", "enqueue", "dequeue"])).toBeNull();
  expect(await stopAfter(["enqueue", "dequeue"])).toMatchObject({ kind: "continue" });
  expect(await stopAfter(["enqueue"], 3_600_000)).toMatchObject({ kind: "continue" });
});

test("the soft cap extends, the hard cap hands off, and stop then resume keeps the PRD and the gates", async () => {
  const oms = rig();
  await oms.toExecuting();
  await oms.prd("refine", { stories: [{ title: "Answer", acceptanceCriteria: ["It is 42"], priority: 1 }] });
  await oms.gate("task-complete", { deferred: ["task_1", "US-001"].map((id) => ({ id, reason: "Later" })) });
  await oms.stage("executing");
  await passTurns(oms.root, 49, 50);
  expect(await oms.stop()).not.toContain("soft cap");
  expect(await oms.stop()).toContain("The soft cap is now 60");
  await passTurns(oms.root, 148, 200);
  expect(await oms.stop()).toContain("turn 200");
  expect(await oms.stop()).toMatch(/Hard stop.*NOT done.*\/oms:resume/s);
  expect(await oms.stop()).toBeNull();
  expect(await oms.user("What now?")).toContain("is halted");
  expect(view(oms.root, "handoff.json")).toMatchObject({
    reason: "hard_ceiling",
    turnCount: 201,
    prdSummary: "PRD stories 0/1 pass",
  });

  await oms.call("stop");
  expect(oms.guard("filesystem-create", { filePath: "a" })).toBeNull();
  await oms.call("start", { goal: "Another" });
  for (const action of ["preview", "confirm"])
    await expect(oms.call("resume", { action })).rejects.toThrow("Nothing was changed");
  await oms.call("stop");
  await expect(oms.call("resume", { action: "confirm" })).rejects.toThrow('"preview" first');
  expect(await oms.call("resume", { action: "preview" })).toMatch(/Goal: Answer.*are as it left them/s);
  expect(existsSync(join(oms.root, ".snow/oms-state/state.json"))).toBe(false);
  expect(await oms.call("resume", { action: "confirm" })).toMatch(
    /executing, turn 0.*PRD stories 0\/1.*task-complete approved/s,
  );
  expect(existsSync(join(oms.root, ".snow/oms-state/handoff.json"))).toBe(false);
});

test("a session that was left days ago is offered once, stays out of the way, and resumes with no handoff", async () => {
  const oms = rig();
  await oms.call("start", { goal: "Answer" });
  vi.setSystemTime(Date.now() + 3 * 86_400_000);
  onTestFinished(() => vi.useRealTimers());
  expect(await oms.user("Fix the typo")).toMatch(/Its goal: Answer.*\/oms:resume/s);
  expect(await oms.user("And another")).toBeNull();
  await oms.ran("sed -i s/0/1/ answer.txt", { "answer.txt": "1\n" });
  await oms.call("get-state");
  await expect(oms.call("start", { goal: "Another" })).rejects.toThrow("whether to resume it");
  expect([oms.guard("terminal-execute", { command: "npm install" }), await oms.stop()]).toEqual([null, null]);

  expect(await oms.call("resume", { action: "preview" })).toContain("have changed since");
  expect(await oms.call("resume", { action: "confirm" })).toContain("Stage: planning");
  expect(oms.guard("terminal-execute", { command: "npm install" })).toContain("OMS blocked");
  expect(await oms.stop()).toContain("Go on.");
});

test("stories pass one at a time, each with its criteria proven and a review of its files", async () => {
  const oms = rig();
  await oms.call("start", { goal: "Answer" });
  await expect(oms.prd("status")).rejects.toThrow("no PRD");
  await oms.prd("init", { task: "The answer" });
  await oms.prd("refine", { stories: [{ title: "Explain", acceptanceCriteria: ["Has notes"], priority: 2 }] });
  await oms.prd("add-story", { title: "Compute", acceptanceCriteria: ["It is 42"], priority: 1 });
  expect(await oms.prd("init", { task: "Again" })).toContain("0/2 pass");
  await oms.prd("init-progress");
  await oms.stage("executing");
  expect(await oms.prd("next-story")).toContain("US-002");

  const story = { storyId: "US-002" };
  const prove = (storyId, criterionIndex = 0) =>
    oms.prd("verify-criterion", { storyId, criterionIndex, verified: true });
  await expect(oms.request("story", "US-002")).rejects.toThrow("not verified");
  await expect(prove("US-002", 1)).rejects.toThrow("no criterion 1");
  await prove("US-002");
  await expect(oms.prd("mark-passes", story)).rejects.toThrow("is missing");
  const requestId = await oms.request("story", "US-002");
  expect(await oms.prd("get-pending-verification")).toContain("0. [x] It is 42");
  await oms.prd("submit-approval", {
    requestId,
    verdict: "rejected",
    feedback: "It is 0",
    reviewerAgentId: "oms_reviewer",
  });
  expect(await oms.prd("get-story", story)).toContain("rejected");
  await oms.review("story", "US-002");
  oms.write({ "answer.txt": "42\n" });
  await expect(oms.prd("mark-passes", story)).rejects.toThrow("is lapsed");
  await oms.review("story", "US-002");
  await oms.prd("mark-passes", story);
  await oms.prd("log-progress", { message: "Computed" });
  await expect(oms.gate("task-complete")).rejects.toThrow("US-001");
  await expect(
    oms.prd("refine", { stories: [{ title: "Less", acceptanceCriteria: ["x"], priority: 1 }] }),
  ).rejects.toThrow("would discard");

  oms.write({ "notes.txt": "Why" });
  await prove("US-001");
  await oms.review("story", "US-001");
  await oms.prd("mark-passes", { storyId: "US-001" });
  expect(await oms.prd("status")).toMatch(/2\/2 pass\nNext: none.*Computed/s);
  await oms.gate("task-complete");
  await oms.stage("executing");
  await oms.prd("unmark-passes", story);
  expect(await oms.prd("list")).toContain("[ ] US-002");
  await expect(oms.stage("verifying")).rejects.toThrow("task-complete");
});

test("snapshots and the skills' store", async () => {
  const oms = rig();
  for (const mode of ["trace", "__proto__"]) await oms.call("state", { action: "write", mode, data: '{"lane":1}' });
  await oms.call("state", { action: "write", mode: "trace", data: { lane: 2 } });
  expect(view(oms.root, "store/trace.json")).toEqual({ lane: 2 });
  await expect(oms.call("state", { action: "write", mode: "../state", data: "{}" })).rejects.toThrow("mode");
  await expect(oms.call("state", { action: "write", mode: "trace", data: "{" })).rejects.toThrow("not valid JSON");
  await oms.call("state", { action: "delete", mode: "trace" });
  expect(await oms.call("state", { action: "list" })).toBe("__proto__");
  expect(existsSync(join(oms.root, ".snow/oms-state/store/trace.json"))).toBe(false);

  await oms.toExecuting();
  await oms.call("snapshot", { action: "save", key: "k", data: '{"next":"test"}' });
  await oms.call("complete-task", { taskId: "task_1" });
  expect(JSON.parse(await oms.call("snapshot", { action: "restore", key: "k" }))).toMatchObject({
    data: { next: "test" },
    tasks: [{ completed: false }],
  });
  await expect(oms.call("snapshot", { action: "restore", key: "other" })).rejects.toThrow("no snapshot other");
});
