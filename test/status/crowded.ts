import { join } from "node:path";
import { campaignReducer } from "../../src/campaign/evolve.ts";
import { Journal } from "../../src/journal/journal.ts";
import { StatusReader } from "../../src/status/read.ts";
import { findRepository } from "../../src/workspace/repository.ts";
import { brief, Scenario } from "../campaign/scenario.ts";
import { makeRepo, tempFolder } from "../support/repo.ts";

const HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m<script>alert(1)</script> 日本語の長い説明\r";

/** Thirty tickets, of which one asks a question, with hostile text wherever a model or a person can put it. */
export async function crowded() {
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
