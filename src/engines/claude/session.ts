// One interactive Claude Code in this pane, and what its hooks say, as typed signals.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Tokens } from "../../campaign/job/events.ts";
import type { Model } from "../../config/config.ts";
import { shellWord } from "../../platform/text.ts";
import { waitFor, watchFolder } from "../../platform/watch.ts";
import type { Activity } from "../activity.ts";
import { type CliProcess, runInPane } from "../cli-process.ts";
import { Interruption, type Listener, ModelRefused, parkUntil, refusal } from "../engine.ts";
import { describeToolCall, HookFolder } from "../hooks.ts";
import { serveTools, type Tool, toolCommand, toolsListedFile } from "../tools.ts";
import { Allowance } from "./allowance.ts";
import { refuseBilledLogin, watchForKey } from "./examine.ts";
import { COMMON_SETTINGS, claudeEnvironment, ISOLATION_FLAGS, type Profile } from "./settings.ts";
import { SessionStatus } from "./status.ts";
import { Transcript } from "./transcript.ts";

/** The status line gets its payload as a hook does, with no event name. */
export const payloadSchema = z.object({
  session_id: z.string().regex(/^[\w-]{1,100}$/),
  transcript_path: z.string(),
  hook_event_name: z.string().optional(),
  prompt: z.string().optional(),
  prompt_id: z.string().optional(),
  attachments: z
    .array(z.object({ type: z.string(), file_path: z.string().optional() }))
    .optional()
    .catch([]),
  tool_name: z.string().optional(),
  tool_input: z.unknown().optional(),
  background_tasks: z.array(z.unknown()).optional(),
  error: z.string().optional(),
  last_assistant_message: z.string().nullish(),
  notification_type: z.string().optional(),
  rate_limits: z
    .record(
      z.string(),
      z.object({ used_percentage: z.number(), resets_at: z.number() }).catch({ used_percentage: 0, resets_at: 0 }),
    )
    .nullish(),
});
type Payload = z.infer<typeof payloadSchema>;

const KEY_STORED =
  "Claude Code has been given a key, which is billed by use.\nRun `claude auth login`, and choose your Claude subscription.";
const LASTING_ERRORS = ["billing_error", "oauth_org_not_allowed", "account_on_hold"];
const TURN_EVENTS = ["UserPromptSubmit", "PreToolUse", "Stop"];
const HOOKED = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "Stop",
  "StopFailure",
  "Notification",
  "PostToolUseFailure",
];

export interface Prompt {
  text: string;
  /** The files in which Claude keeps the images that were pasted. */
  images: string[];
  isTyped(): Promise<boolean>;
}

export interface Launch extends Pick<Listener, "onSession" | "onAction" | "onAllowanceUsed"> {
  model: Model;
  instructions: string;
  opening: string | null;
  session: string | null;
  controlFolder: string;
  cwd: string;
  profile: Profile;
  tools: readonly Tool[];
  /** For a session that lives through a limit, and must tell its allowance of it. */
  allowance?: Allowance;
  onPrompt?(prompt: Prompt): void;
  onPermissionPrompt?(): void;
  onCommandFailure?(error: string): void;
  onTurnEnd(): void;
  /** Claude has been given an API key, and must be ended before it uses it. */
  onKeyStored(trouble: Interruption): void;
  onTrouble(trouble: Interruption): void;
}

export interface ClaudeSession extends CliProcess {
  /** Handles the hooks that have fired so far, without waiting to be told of them. */
  listen(): void;
  tokens(): Tokens | null;
  activity(): Activity;
}

export async function startClaude(launch: Launch): Promise<ClaudeSession> {
  await refuseBilledLogin(launch.controlFolder);
  const hooks = new HookFolder(join(launch.controlFolder, "hooks"), payloadSchema);
  const args = writeControlFiles(launch, hooks);
  const stopServing = await serveTools(launch.controlFolder, launch.tools);
  const current: { session?: string; transcript?: Transcript; status?: SessionStatus; hasEnded?: boolean } = {};
  const { allowance = new Allowance() } = launch;
  const checkAllowance = (): void => {
    const spent = current.transcript && allowance.spent(current.transcript);
    if (!spent) return;
    launch.onAllowanceUsed(spent.until, spent.message);
    launch.onTrouble(new Interruption("quota", spent.message));
  };
  const listen = (): void => {
    for (const payload of hooks.take()) {
      if (payload.hook_event_name === "SessionStart" && payload.session_id !== current.session) {
        Object.assign(current, { session: payload.session_id, transcript: new Transcript(payload.transcript_path) });
        current.status = new SessionStatus(payload.session_id);
        launch.onSession(payload.session_id);
      } else if (payload.hook_event_name === undefined) {
        allowance.update(payload.rate_limits ?? {});
        checkAllowance();
      } else if (current.transcript) {
        if (TURN_EVENTS.includes(payload.hook_event_name)) current.hasEnded = payload.hook_event_name === "Stop";
        interpret(payload, current.transcript, launch);
      }
    }
  };
  const stopWatching = watchFolder(hooks.path, listen);
  const stopWatchingLogin = watchForKey(() => launch.onKeyStored(new Interruption("login", KEY_STORED)));

  const env = { ...claudeEnvironment(), ...launch.profile.env };
  const opening = launch.opening === null ? [] : ["--", launch.opening];
  const run = (more: string[]): CliProcess => {
    rmSync(toolsListedFile(launch.controlFolder), { force: true });
    return runInPane("claude", [...args, ...more, ...opening], launch.cwd, env);
  };
  let cli = run(launch.session ? ["--resume", launch.session] : []);
  let stopping = false;
  const exited = cli.exited
    .then((code) => {
      listen();
      // A short conversation can end before its status line is drawn again.
      checkAllowance();
      // A conversation that was killed before its first message was never saved, and cannot be resumed.
      if (!launch.session || current.session || stopping || code !== 1) return code;
      cli = run([]);
      return cli.exited;
    })
    .finally(() => {
      stopWatching();
      stopWatchingLogin();
      stopServing();
    });
  return {
    exited,
    listen,
    tokens: () => current.transcript?.tokens() ?? null,
    activity() {
      if (current.hasEnded) return "ended";
      // Before its first prompt, Claude is idle too.
      return current.hasEnded === false && current.status?.isIdle() ? "interrupted" : "thinking";
    },
    async stop() {
      stopping = true;
      await cli.stop();
      await exited;
    },
  };
}

function writeControlFiles(
  { controlFolder, profile, instructions, model }: Launch,
  folder: HookFolder<Payload>,
): string[] {
  const drop = folder.command;
  const write = (name: string, content: string): string => {
    writeFileSync(join(controlFolder, name), content);
    return join(controlFolder, name);
  };
  // The first prompt races the MCP client, and would go out with no tools, so the start is held until they are listed.
  const listed = shellWord(toolsListedFile(controlFolder));
  const awaitTools = `i=0; until [ -e ${listed} ] || [ $((i += 1)) -gt 2500 ]; do sleep 0.02; done; sleep 0.2`;
  const hooks = HOOKED.map((event) => {
    const first = event === "UserPromptSubmit" && profile.promptGate ? folder.commandBehind(profile.promptGate) : drop;
    const commands = event === "SessionStart" ? [first, awaitTools] : [first];
    const ours = commands.map((command) => ({ type: "command", command }));
    const forSomeTools = profile.toolHooks?.[event] ?? [];
    return [event, [{ hooks: [...ours, ...(profile.hooks?.[event] ?? [])] }, ...forSomeTools]];
  });
  const statusLine = { type: "command", command: drop };
  const allHooks = { ...profile.toolHooks, ...Object.fromEntries(hooks) };
  const settings = { ...COMMON_SETTINGS, ...profile.settings, hooks: allHooks, statusLine };
  return [
    ...["--model", model.id, "--tools", profile.builtIn.join(","), ...ISOLATION_FLAGS],
    ...["--settings", write("settings.json", JSON.stringify(settings))],
    ...["--mcp-config", write("mcp.json", JSON.stringify({ mcpServers: { oms: toolCommand(controlFolder) } }))],
    ...["--append-system-prompt-file", write("instructions.md", instructions), "--system-prompt-snapshot", "off"],
  ];
}

/** The hook does not say who made a prompt. The transcript does, a moment later. */
function promptOf({ prompt: text = "", prompt_id: id, attachments = [] }: Payload, transcript: Transcript): Prompt {
  const origin = id && waitFor(() => transcript.originOf(id, text), { timeoutMs: 5000, everyMs: 25 });
  return {
    text,
    images: attachments.flatMap(({ type, file_path }) => (type === "image" && file_path) || []),
    isTyped: async () => (await origin) !== "claude",
  };
}

function interpret(payload: Payload, transcript: Transcript, launch: Launch): void {
  switch (payload.hook_event_name) {
    case "UserPromptSubmit":
      launch.onPrompt?.(promptOf(payload, transcript));
      return;
    case "PreToolUse":
      launch.onAction(describeToolCall(payload.tool_name ?? "", payload.tool_input), transcript.tokens());
      return;
    case "PostToolUseFailure":
      if (payload.tool_name === "Bash") launch.onCommandFailure?.(payload.error ?? "");
      return;
    case "Stop":
      // A command that runs in the background starts another turn when it ends.
      if (!payload.background_tasks?.length) launch.onTurnEnd();
      return;
    case "StopFailure":
      void classify(payload, transcript, launch).then(launch.onTrouble);
      return;
    case "Notification":
      if (payload.notification_type === "permission_prompt") launch.onPermissionPrompt?.();
  }
}

/** The hook calls a plain 429 a rate limit too, so only the transcript can say that it is the quota. */
async function classify(payload: Payload, transcript: Transcript, launch: Launch): Promise<Interruption> {
  const message = payload.last_assistant_message ?? payload.error ?? "Claude's request failed.";
  if (payload.error === "authentication_failed") {
    return new Interruption("login", `${message}\nLog in again in another terminal: claude auth login`);
  }
  if (payload.error === "model_not_found") return new ModelRefused(message);
  if (payload.error === "invalid_request" || /^API Error: (400|403|404|422)\b/.test(message)) return refusal(message);
  if (LASTING_ERRORS.includes(payload.error ?? "")) return new Interruption("refused", message);
  const failure = await waitFor(() => transcript.takeFailure(), { timeoutMs: 5000, everyMs: 25 });
  if (!failure?.isQuota) return new Interruption("outage", message);
  const until = parkUntil(failure.resetsAt);
  launch.onAllowanceUsed(until, message);
  return new Interruption("quota", message);
}
