import { execa } from "execa";
import { z } from "zod";
import { parseJson } from "../../platform/text.ts";
import { claudeEnvironment, ISOLATION_FLAGS } from "./settings.ts";

const replySchema = z.object({
  response: z.object({ response: z.object({ models: z.array(z.object({ value: z.string() })) }) }),
});

/** Claude lists its models only in its reply to a program that greets it. With no prompt, it calls none. */
export async function listModels(folder: string): Promise<string[]> {
  const flags = ["--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"];
  const { stdout } = await execa("claude", [...ISOLATION_FLAGS, ...flags], {
    cwd: folder,
    env: claudeEnvironment(),
    extendEnv: false,
    input: `${JSON.stringify({ type: "control_request", request_id: "models", request: { subtype: "initialize" } })}\n`,
    lines: true,
    timeout: 60_000,
  });
  const models = stdout.flatMap((line) => replySchema.safeParse(parseJson(line)).data?.response.response.models ?? []);
  return models.map(({ value }) => value).filter((id) => id !== "default");
}
