import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OperatorVoice } from "../../src/conductor/operator-voice.ts";
import { Transcript } from "../../src/engines/claude/transcript.ts";
import { tempFolder } from "../support/repo.ts";

test("a prompt that Claude made itself is not the operator's word, and one typed during its turn is", async () => {
  const path = join(tempFolder(), "transcript.jsonl");
  const transcript = new Transcript(path);
  const voice = new OperatorVoice();
  const record = (promptId, content, kind) =>
    appendFileSync(
      path,
      `${JSON.stringify({ type: "user", promptId, message: { content }, origin: kind && { kind } })}\n`,
    );
  const take = (id, words) => {
    voice.onPrompt({ words, images: [], seq: 0, isTyped: async () => transcript.originOf(id, words) === "person" });
    return voice.take();
  };
  record("1", "Add it", "human");
  expect(await take("1", "Add it")).toMatchObject({ words: "Add it" });
  expect(transcript.originOf("2", "Continue.")).toBeNull();
  record("2", "Continue.", "auto-continuation");
  record("2", [{ type: "tool_result" }]);
  await expect(take("2", "Continue.")).rejects.toThrow("has not typed this");
  expect(await take("2", "Stop")).toMatchObject({ words: "Stop" });
  record("3", [{ type: "text", text: "Go on." }], "auto-continuation");
  expect(transcript.originOf("3", "Go on.")).toBe("claude");
});
