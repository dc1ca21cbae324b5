import { join } from "node:path";
import pty from "node-pty";
import stringWidth from "string-width";
import { expect, onTestFinished, test } from "vitest";
import { campaignReducer } from "../../src/campaign/evolve.ts";
import { Journal } from "../../src/journal/journal.ts";
import { packagePath } from "../../src/platform/package.ts";
import { waitFor } from "../../src/platform/watch.ts";
import { drawBoard } from "../../src/status/board.ts";
import { StatusReader } from "../../src/status/read.ts";
import { reportHtml } from "../../src/status/report.ts";
import { statusText } from "../../src/status/text.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { brief, Scenario } from "../campaign/scenario.ts";
import { makeRepo, tempFolder } from "../support/repo.ts";

const HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m<script>alert(1)</script> 日本語の長い説明\r";

/** Thirty tickets, of which one asks a question, with hostile text wherever a model or a person can put it. */
async function crowded() {
  const tickets = Array.from({ length: 30 }, (_, index) => ({ ...brief(`ticket-${index}`), title: HOSTILE }));
  const scenario = await Scenario.advised(tickets, { goal: HOSTILE.repeat(9) });
  await scenario.from("work", { type: "job.interrupted", cause: "blocked", message: `Which one? ${HOSTILE}` });
  await scenario.from("work", { type: "job.active", action: HOSTILE.repeat(4), tokens: null });
  await scenario.fact({ type: "engine.parked", engine: "codex", until: 5_400_000, message: HOSTILE });
  const repository = { ...findRepository(makeRepo({})), home: tempFolder() };
  const journal = new Journal({
    path: join(repository.runtime, "journal.sqlite"),
    reducer: campaignReducer,
    now: () => 0,
  });
  journal.transact(() => scenario.journal.events.map(({ seq, at, ...event }) => ({ key: String(seq), event })));
  return { repository, journal, status: new StatusReader(repository).status(0) };
}

test.each([
  [32, 23],
  [80, 24],
  [200, 50],
])("the board fits %i by %i, with what needs the operator first", async (columns, rows) => {
  const lines = drawBoard((await crowded()).status, 0, { columns, rows, color: false, inSession: true });
  expect(lines).toHaveLength(rows);
  expect(lines.filter((line) => stringWidth(line) > columns || /\p{Cc}/u.test(line))).toEqual([]);
  expect(lines[0]).toContain("NEEDS YOU");
  expect(lines.join("\n")).toMatch(/codex quota resets in 1h30m[\s\S]*ticket-1 +work +#1 +claude[\s\S]*F2 answer/);
});

test("hostile text stays text in the status and in the report", async () => {
  const { status, journal } = await crowded();
  expect(statusText(status, 0)).not.toMatch(/[^\n\P{Cc}]/u);
  const html = await reportHtml(journal.state().campaign, status.campaign, {}, 0);
  expect(html).toContain("&lt;script&gt;");
  expect(html).not.toContain("<script");
});

test("--watch honours NO_COLOR, writes only the lines that change, and leaves on q", async () => {
  const { repository, journal } = await crowded();
  journal.append("stop", { type: "campaign.stopped", words: "" });
  const env = { HOME: tempFolder(), NO_COLOR: "1" };
  const watcher = pty.spawn(process.execPath, [packagePath("dist/oms.cjs"), "status", "--watch"], {
    cwd: repository.root,
    env,
    cols: 80,
    rows: 24,
  });
  onTestFinished(() => watcher.kill());
  let output = "";
  watcher.onData((data) => {
    output += data;
  });
  const shows = async (text) =>
    expect(await waitFor(() => output.includes(text), { timeoutMs: 60_000, everyMs: 20 })).toBe(true);
  await shows("more in `oms status`");
  expect(output).not.toMatch(/\[[\d;]+m/);

  output = "";
  journal.append("drop", { type: "ticket.dropped", ticket: "ticket-2", words: "" });
  await shows("dropped");
  expect(output.match(/\[2K/g)).toHaveLength(1);
  const exited = new Promise((resolve) => watcher.onExit(resolve));
  watcher.write("q");
  expect((await exited).exitCode).toBe(0);
});
