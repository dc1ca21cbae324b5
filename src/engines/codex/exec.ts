// Advice and grades: `codex exec`, read-only, with a schema for its last message.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { oneLine, parseJson, printable } from "../../platform/text.ts";
import { waitFor } from "../../platform/watch.ts";
import { killPaneProcesses } from "../../tmux/processes.ts";
import { type Activity, watchActivity } from "../activity.ts";
import { type Conversation, Interruption } from "../engine.ts";
import { describeToolCall } from "../hooks.ts";
import { serveTools, type Tool } from "../tools.ts";
import { codexRuntime } from "./app-server.ts";
import { CodexHome, toolServer } from "./home.ts";
import { billedLogin, requireCodex } from "./login.ts";
import { providerTrouble, Rollout } from "./rollout.ts";
import { requireSandbox } from "./sandbox.ts";

const RECORD_WAIT_MS = 2000;

const eventSchema = z.object({
  type: z.string(),
  thread_id: z
    .string()
    .regex(/^[\w-]{1,100}$/)
    .optional(),
  item: z
    .object({
      type: z.string(),
      text: z.string().optional(),
      command: z.string().optional(),
      tool: z.string().optional(),
      arguments: z.unknown().optional(),
    })
    .optional(),
  error: z.object({ message: z.string() }).optional(),
});

export async function consultCodex<Answer>(
  conversation: Conversation,
  assignment: string,
  schema: z.ZodType<Answer>,
  tools: readonly Tool[],
): Promise<Answer> {
  await requireCodex();
  const stopServing = await serveTools(conversation.controlFolder, tools);
  return execute(conversation, assignment, schema).finally(stopServing);
}

async function execute<Answer>(
  conversation: Conversation,
  assignment: string,
  schema: z.ZodType<Answer>,
): Promise<Answer> {
  const home = new CodexHome(conversation.controlFolder);
  home.configure(conversation, "read", await codexRuntime(home), toolServer(conversation.controlFolder));
  const schemaFile = join(conversation.controlFolder, "answer-schema.json");
  writeFileSync(schemaFile, JSON.stringify(strictSchema(schema)));

  const { session } = conversation;
  let rollout = session ? new Rollout(home, session) : undefined;
  const resume = session && rollout?.exists ? ["resume", session] : [];
  const flags = ["--json", "--strict-config", "--ignore-rules", "--skip-git-repo-check", "--output-schema", schemaFile];
  await requireSandbox(home, conversation.confinement.worktree);
  const child = execa("codex", ["exec", ...resume, ...flags, "-"], {
    cwd: conversation.confinement.worktree,
    env: home.env,
    extendEnv: false,
    input: `${conversation.opening}\n\n${assignment}`,
    buffer: { stdout: false },
    reject: false,
  });

  let trouble: Interruption | null = null;
  let failure = "";
  let lastMessage = "";
  let hasAnswered = false;
  const look = (): Activity => {
    trouble = billedLogin() ?? rollout?.trouble(conversation) ?? trouble;
    if (trouble?.reason === "login") child.kill();
    return rollout?.activity ?? "thinking";
  };
  const watch = watchActivity(conversation, look, (found) => {
    trouble ??= found;
    child.kill();
  });
  void child.then(watch.stop);
  for await (const line of child) {
    const { data } = eventSchema.safeParse(parseJson(line));
    if (data?.thread_id) {
      conversation.onSession(data.thread_id);
      if (resume.length === 0) rollout = new Rollout(home, data.thread_id, "new");
    }
    trouble = rollout?.trouble(conversation) ?? trouble;
    if (data?.type === "turn.failed") failure = data.error?.message ?? "";
    if (data?.item?.type === "agent_message") lastMessage = data.item.text ?? "";
    // Codex waits two seconds for its tool server to go, whatever signal it gets. Once its record is whole, nothing is left to save.
    if (data?.type === "turn.completed" && schema.safeParse(parseJson(lastMessage)).success) {
      hasAnswered =
        (await waitFor(() => look() === "interrupted", { timeoutMs: RECORD_WAIT_MS, everyMs: 10 })) !== null;
      if (hasAnswered) killPaneProcesses(process.env.OMS_PANE ?? "");
    }
    if (data?.type !== "item.started") continue;
    const action = describeToolCall(data.item?.tool ?? "Bash", data.item?.arguments ?? data.item);
    console.log(printable(action));
    watch.acted();
    conversation.onAction(action, rollout?.tokens ?? null);
    if (trouble) child.kill();
  }
  const { exitCode, stderr } = await child;
  trouble = rollout?.trouble(conversation) ?? trouble;
  conversation.onAction("Codex has ended", rollout?.tokens ?? null);

  // Codex does not check its output against the schema.
  const answer = schema.safeParse(parseJson(lastMessage));
  if ((hasAnswered || exitCode === 0) && answer.success) return answer.data;
  if (trouble) throw trouble;
  if (failure) throw providerTrouble(failure);
  if (exitCode !== 0)
    throw new Interruption("lost", `Codex exited (${exitCode ?? "killed"}): ${oneLine(stderr.slice(-500), 500)}`);
  throw new Interruption(
    "silent",
    `Codex's answer is not valid: ${answer.error ? z.prettifyError(answer.error).slice(0, 2000) : ""}`,
  );
}

/** The server's strict mode takes few keywords. The bounds that are left out here are checked on the answer. */
function strictSchema(schema: z.ZodType): object {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    override({ jsonSchema }) {
      jsonSchema.minLength = undefined;
      jsonSchema.maxLength = undefined;
      jsonSchema.default = undefined;
    },
  });
  return rest;
}
