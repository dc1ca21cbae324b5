// The long lane: Codex's native Goal mode, in this pane. It is over when the worker reports or ends its goal, not when a turn ends.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Report } from "../../campaign/replies.ts";
import { isShippedModel } from "../../config/config.ts";
import { renderSkill } from "../../config/skills.ts";
import { watchFolder } from "../../platform/watch.ts";
import { watchActivity } from "../activity.ts";
import { runInPane } from "../cli-process.ts";
import { watchForDialogs } from "../dialogs.ts";
import { type Conversation, Interruption } from "../engine.ts";
import { describeToolCall, HookFolder, networkHint } from "../hooks.ts";
import { WorkerReports } from "../reports.ts";
import { serveTools, type Tool } from "../tools.ts";
import { codexRuntime, withAppServer } from "./app-server.ts";
import { CodexHome, toolServer } from "./home.ts";
import { billedLogin, requireCodex } from "./login.ts";
import { listedModels } from "./models.ts";
import { Rollout } from "./rollout.ts";
import { requireSandbox } from "./sandbox.ts";

/** An active goal starts the next turn at once, so a model that only talks would spend the allowance in minutes. */
const MAX_IDLE_TURNS = 3;
const NO_SUMMARY = "The worker gave no summary.";
/** Codex asks on every launch in an untrusted project. */
const OPEN_RESTRICTED = /\bOpen restricted\b/;

const goalSchema = z.object({ goal: z.object({ status: z.string() }).nullish() });
export const payloadSchema = z.object({
  session_id: z.string(),
  hook_event_name: z.string(),
  tool_name: z.string().optional(),
  tool_input: z.unknown().optional(),
  tool_response: z.unknown().optional(),
  last_assistant_message: z.string().nullish(),
});

export function pursueGoal(conversation: Conversation, assignment: string, tools: readonly Tool[]): Promise<Report> {
  const reports = new WorkerReports(conversation.vetReport);
  return reports.unlessBlocked(runGoal(conversation, assignment, tools, reports));
}

async function runGoal(
  conversation: Conversation,
  assignment: string,
  tools: readonly Tool[],
  reports: WorkerReports,
): Promise<Report> {
  const { controlFolder, confinement, pane } = conversation;
  await requireCodex();
  const home = new CodexHome(controlFolder);
  const hooks = new HookFolder(join(controlFolder, "hooks"), payloadSchema);
  const { outcome } = reports;
  const seen = { status: "active", idleTurns: 0, acted: false };
  const isBlocked = (): boolean => seen.status !== "active" && seen.status !== "complete";
  const report = reports.tool(() => {
    listen();
    return isBlocked() ? renderSkill("goal-blocked") : null;
  });
  const stopServing = await serveTools(controlFolder, [...tools, report]);
  const thread = await seedGoal(conversation, assignment, home, hooks.command);
  conversation.onSession(thread);
  const rollout = new Rollout(home, thread);

  const endDialogWatch = watchForDialogs(conversation, OPEN_RESTRICTED);
  const watch = watchActivity(conversation, () => rollout.activity, outcome.reject);
  const listen = (): void => {
    const trouble = rollout.trouble(conversation) ?? billedLogin();
    for (const payload of hooks.take().filter(({ session_id }) => session_id === thread)) {
      endDialogWatch();
      const { hook_event_name: event, tool_name: name = "" } = payload;
      if (event === "PreToolUse") {
        seen.acted = true;
        watch.acted();
        conversation.onAction(describeToolCall(name, payload.tool_input), rollout.tokens);
      } else if (event === "PostToolUse" && name === "update_goal") {
        // A goal that the model blocked or paused stays so, even if it then marks it complete.
        if (!isBlocked()) seen.status = goalSchema.safeParse(payload.tool_response).data?.goal?.status ?? seen.status;
      } else if (event === "Stop") {
        const summary = payload.last_assistant_message?.slice(0, 20_000) || NO_SUMMARY;
        if (seen.status !== "active") outcome.resolve({ status: isBlocked() ? "blocked" : "done", summary });
        seen.idleTurns = seen.acted ? 0 : seen.idleTurns + 1;
        seen.acted = false;
        if (seen.idleTurns >= MAX_IDLE_TURNS)
          outcome.reject(new Interruption("silent", "Codex talks, but does nothing."));
      }
    }
    if (trouble) outcome.reject(trouble);
  };
  const stopWatching = watchFolder(hooks.path, listen);

  const cli = runInPane("codex", ["resume", "--no-daemon", "--strict-config", thread], confinement.worktree, home.env);
  void cli.exited.then(async (code) => {
    outcome.reject(
      new Interruption("lost", `Codex exited (${code ?? "killed"}): ${(await pane.screen()).slice(-500)}`),
    );
  });
  try {
    return await outcome.promise;
  } catch (error) {
    // Otherwise the next launch would make the goal active again, and the operator would never be asked.
    if (isBlocked()) return { status: "blocked", summary: NO_SUMMARY };
    throw error;
  } finally {
    endDialogWatch();
    stopWatching();
    watch.stop();
    await cli.stop();
    stopServing();
    rollout.trouble(conversation);
    conversation.onAction("Codex has ended", rollout.tokens);
  }
}

/** Leaves an active goal on a thread that no process has loaded, so that no model is called before the pane's Codex starts. */
async function seedGoal(
  conversation: Conversation,
  assignment: string,
  home: CodexHome,
  hookCommand: string,
): Promise<string> {
  const { controlFolder, confinement, session, opening } = conversation;
  const hook = { hooks: [{ type: "command", command: hookCommand, timeout: 30 }] };
  const hooks = {
    SessionStart: [hook],
    PreToolUse: [hook],
    PostToolUse: [
      { ...hook, matcher: "update_goal" },
      { hooks: [networkHint("PostToolUse", confinement.domains)], matcher: "Bash" },
    ],
    Stop: [hook],
  };
  writeFileSync(join(home.path, "hooks.json"), JSON.stringify({ hooks }));
  const runtime = await codexRuntime(home);
  home.configure(conversation, "write", runtime);
  await requireSandbox(home, confinement.worktree);

  // Codex shows the model an objective only when it has changed, and the time makes sure that it has.
  const objective = renderSkill("goal", { time: new Date().toISOString() });
  const threadId = await withAppServer(home, async (call) => {
    // Codex runs only hooks whose hash is on record. Ours are the ones in this home; a repository's stay untrusted.
    const listed = z.object({ key: z.string(), currentHash: z.string(), sourcePath: z.string() });
    const { data } = await call(
      "hooks/list",
      { cwds: [home.path] },
      z.object({ data: z.array(z.object({ hooks: z.array(listed) })) }),
    );
    const ours = data
      .flatMap((entry) => entry.hooks)
      .filter(({ sourcePath }) => sourcePath.endsWith("/codex/hooks.json"));
    const state = Object.fromEntries(ours.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));

    // An operator who chose a model themselves is shown Codex's offer of a newer one.
    for (const { model, upgrade } of await listedModels(call))
      if (upgrade && isShippedModel(model)) home.upgradesSeen[model] = upgrade;

    let id = session && new Rollout(home, session).exists ? session : null;
    if (id === null) {
      const started = z.object({ thread: z.object({ id: z.string() }) });
      id = (await call("thread/start", { cwd: confinement.worktree }, started)).thread.id;
      await call("thread/goal/set", { threadId: id, objective, status: "paused" }, goalSchema);
    } else {
      // Loading a thread whose goal is active would start a turn here.
      await call("thread/goal/set", { threadId: id, objective, status: "paused" }, goalSchema);
      await call("thread/resume", { threadId: id, cwd: confinement.worktree, excludeTurns: true }, z.unknown());
    }
    // An objective holds only 4,000 characters, so the assignment goes into the thread as a message.
    const content = [{ type: "input_text", text: `${opening}\n\n${assignment}` }];
    await call(
      "thread/inject_items",
      { threadId: id, items: [{ type: "message", role: "user", content }] },
      z.unknown(),
    );
    home.configure(conversation, "write", runtime, { hooks: { state }, ...toolServer(controlFolder) });
    return id;
  });
  await withAppServer(home, (call) => call("thread/goal/set", { threadId, objective, status: "active" }, goalSchema));
  return threadId;
}
