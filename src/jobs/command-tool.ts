// The tool with which a read-only role tries things. Nothing that it runs can reach the candidate or decide a verdict.
import { z } from "zod";
import { renderSkill } from "../config/skills.ts";
import { type Tool, type ToolResult, tool } from "../engines/tools.ts";
import { OmsError } from "../platform/errors.ts";
import { type CommandImage, IMAGE_LIMITS } from "../verify/command-images.ts";
import type { Verifier } from "../verify/verifier.ts";
import { BASE_REF } from "../workspace/checkout.ts";

/** For one run of a job. Preparing a copy is not counted in `totalSeconds`, since the model has no say in that. */
export const COMMAND_LIMITS = { calls: 20, callSeconds: 600, totalSeconds: 1800, outputChars: 20_000 };
const MAX_COMMAND_CHARS = 20_000;

type Run = (command: string, limits: { timeoutSeconds: number; outputChars: number }) => ReturnType<Verifier["run"]>;

export function withImages(text: string, images: readonly CommandImage[] = []): ToolResult {
  return images.length > 0 ? [text, ...images.flatMap((image) => [`${image.name}:`, image])] : text;
}

export function commandTool(run: Run, limits = COMMAND_LIMITS): Tool {
  const left = { calls: limits.calls, seconds: limits.totalSeconds };
  const runNext = async (command: string): Promise<ToolResult> => {
    if (left.calls === 0) return `Not run: all ${limits.calls} commands are used. Answer from what you have seen.`;
    if (left.seconds < 1)
      return `Not run: all ${limits.totalSeconds} seconds are used. Answer from what you have seen.`;
    left.calls--;
    const timeoutSeconds = Math.min(limits.callSeconds, Math.floor(left.seconds));
    try {
      const { exit, output, durationMs, images } = await run(command, {
        timeoutSeconds,
        outputChars: limits.outputChars,
      });
      left.seconds -= durationMs / 1000;
      return withImages(`${output}\n[exit ${exit ?? "none"}; commands left: ${left.calls}]`, images);
    } catch (error) {
      if (error instanceof OmsError) return `Not run, through no fault of the change: ${error.message}`;
      throw error;
    }
  };
  // A model may make several calls at once. They take turns, so that each sees what is left.
  let last: Promise<unknown> = Promise.resolve();
  const input = z.object({ command: z.string().min(1).max(MAX_COMMAND_CHARS) });
  return tool(
    "run_command",
    renderSkill("run-command", { ...limits, ...IMAGE_LIMITS, base: BASE_REF }),
    input,
    ({ command }) => {
      const result = last.then(() => runNext(command));
      last = result.catch(() => {});
      return result;
    },
  );
}
