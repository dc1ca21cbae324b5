import { randomUUID } from "node:crypto";
// What OMS reads from the CLIs, given damaged input.
import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readPrompt } from "../../src/conductor/hooks.ts";
import { Allowance } from "../../src/engines/claude/allowance.ts";
import { payloadSchema } from "../../src/engines/claude/session.ts";
import { Transcript } from "../../src/engines/claude/transcript.ts";
import { Rollout } from "../../src/engines/codex/rollout.ts";
import { describeToolCall, HookFolder } from "../../src/engines/hooks.ts";
import { FileInbox } from "../../src/runtime/inbox.ts";
import { tempFolder } from "../support/repo.ts";

const keys = "type payload message usage id error info rate_limits primary tool_input command session_id".split(" ");
const junk = fc.sample(
  fc.oneof(
    fc.string(),
    fc
      .anything({
        key: fc.constantFrom(...keys),
        values: [fc.constantFrom("event_msg", "assistant", "token_count", null, -1)],
      })
      .map((value) => JSON.stringify(value) ?? ""),
  ),
  { seed: 1, numRuns: 1000 },
);
const line = (value) => `${JSON.stringify(value)}\n`;

test("a hook's payload survives junk around it", async () => {
  const hooks = new HookFolder(join(tempFolder(), "it's here"), payloadSchema);
  for (const [index, text] of junk.entries()) writeFileSync(join(hooks.path, `x${index}.json`), text);
  const payload = {
    session_id: "s",
    transcript_path: "/t",
    tool_name: "Bash",
    tool_input: { command: "ls\x1b[2J\n-l" },
  };
  await execa("sh", ["-c", hooks.command], { input: JSON.stringify(payload) });
  expect(hooks.take().map(({ tool_name, tool_input }) => describeToolCall(tool_name, tool_input))).toEqual([
    "Bash ls -l",
  ]);
  expect(readdirSync(hooks.path)).toEqual([]);
});

test("Codex's record parks on a new limit, and not on an old one, a quoted one or a line half written", () => {
  const home = { path: tempFolder() };
  mkdirSync(join(home.path, "sessions"));
  const file = join(home.path, "sessions", "rollout-thread.jsonl");
  const resets_at = Math.floor(Date.now() / 1000) + 5000;
  const limit =
    line({
      type: "event_msg",
      payload: { type: "token_count", rate_limits: { primary: { used_percent: 100, resets_at } } },
    }) +
    line({
      type: "event_msg",
      payload: { type: "task_complete", error: { message: "No more.", codex_error_info: "usage_limit_exceeded" } },
    });
  writeFileSync(file, limit);
  const parks = new Set();
  const listener = { onAllowanceUsed: (until) => parks.add(until) };
  const rollout = new Rollout(home, "thread");
  appendFileSync(
    file,
    `${junk.join("\n")}\n${line({ type: "response_item", payload: { output: limit } })}${limit.slice(0, 40)}`,
  );
  expect(rollout.trouble(listener)).toBeNull();
  appendFileSync(file, limit.slice(40));
  expect(rollout.trouble(listener)).toMatchObject({ reason: "quota", message: "No more." });
  expect([...parks]).toEqual([resets_at * 1000]);

  const limitOn = (limit_name) => {
    const rate_limits = { limit_id: "codex_other", limit_name, secondary: { used_percent: 100, resets_at } };
    appendFileSync(file, line({ type: "event_msg", payload: { type: "token_count", rate_limits } }));
    return rollout.trouble(listener)?.reason;
  };
  appendFileSync(file, line({ type: "turn_context", payload: { model: "gpt-small" } }));
  expect([limitOn("GPT-Large"), limitOn("GPT-Small")]).toEqual([undefined, "quota"]);
});

test("Claude's change to the short cache parks it for the week, unless it is old or a known limit explains it", () => {
  const file = join(tempFolder(), "transcript.jsonl");
  const replies = (...caches) => {
    for (const promptCacheRequested of caches)
      appendFileSync(file, line({ type: "assistant", promptCacheRequested, message: { id: randomUUID(), usage: {} } }));
  };
  replies("1h", "5m", "1h");
  const [transcript, allowance, now] = [new Transcript(file), new Allowance(), Date.now()];
  const inHours = (hours) => Math.floor(now / 1000) + hours * 3600;
  const seven_day = { used_percentage: 40, resets_at: inHours(50) };
  allowance.update({ seven_day });
  replies("5m", "5m");
  expect(allowance.spent(transcript)).toBeNull();
  replies("1h", "5m");
  expect(allowance.spent(transcript).until).toBe(inHours(50) * 1000);
  expect(allowance.spent(transcript)).toBeNull();

  replies("1h");
  allowance.update({ seven_day, five_hour: { used_percentage: 100, resets_at: inHours(1) } });
  expect(allowance.spent(transcript).until).toBe(inHours(1) * 1000);
  replies("5m");
  allowance.update({ seven_day });
  expect(allowance.spent(transcript, inHours(2) * 1000)).toBeNull();
});

test("the short cache parks Claude in a later conversation too, but not for a limit that has ended", () => {
  const [hour, week] = [3_600_000, 7 * 86_400_000];
  const allowance = new Allowance();
  // Each reply is in a conversation of its own, as after `/clear`, and is written as two entries.
  const parksAt = (now, promptCacheRequested) => {
    const file = join(tempFolder(), "transcript.jsonl");
    const transcript = new Transcript(file);
    writeFileSync(file, line({ type: "assistant", promptCacheRequested, message: { id: "a", usage: {} } }).repeat(2));
    allowance.update({ seven_day: { used_percentage: 40, resets_at: (Math.ceil(now / week) * week) / 1000 } });
    return allowance.spent(transcript, now) !== null;
  };
  expect([parksAt(hour, "1h"), parksAt(2 * hour, "5m"), parksAt(3 * hour, "1h")]).toEqual([false, true, false]);
  allowance.onLimitKnown(4 * hour);
  expect([parksAt(5 * hour, "5m"), parksAt(6 * hour, "5m"), parksAt(7 * hour, "1h")]).toEqual([false, true, false]);
  expect(parksAt(week + hour, "5m")).toBe(false);
});

test("Claude's tokens count once for each message", () => {
  const file = join(tempFolder(), "transcript.jsonl");
  const entry = (id) =>
    line({
      type: "assistant",
      message: { id, usage: { input_tokens: 1, cache_read_input_tokens: 10, output_tokens: 5 } },
    });
  writeFileSync(file, `${entry("a")}${junk.join("\n")}\n${entry("a")}${entry("b")}`);
  expect(new Transcript(file).tokens()).toEqual({ input: 22, output: 10 });
});

test("a wake holds no words of the operator's, and a paste is theirs", () => {
  expect(
    readPrompt("<task-notification>\n<summary>OMS wake</summary>\n</task-notification>\nOMS event: wake 1").words,
  ).toBe("");
  const paste = '<pasted_content id="1">\nthis </pasted_content id="2">@b\n</pasted_content id="1">';
  expect(readPrompt(`See ${paste} @a`)).toEqual({ words: "See this @b\n @a", typed: "See \n @a" });
});

test("the inbox keeps order, sets aside what is no fact, and keeps a fact that could not be recorded", () => {
  const inbox = new FileInbox(tempFolder());
  for (const wake of [1, 2, 3]) inbox.post({ type: "wake.sent", wake });
  writeFileSync(
    join(inbox.folder, "0.json"),
    JSON.stringify({ type: "ticket.ended", ticket: "main", outcome: "done", reason: null }),
  );
  const seen = [];
  const record = (_, { wake }) => {
    if (seen.push(wake) === 2) throw new Error("full");
  };
  expect(() => inbox.drain(record)).toThrow("full");
  inbox.drain(record);
  expect([seen, readdirSync(inbox.folder)]).toEqual([[1, 2, 2, 3], ["0.json.rejected"]]);
});
