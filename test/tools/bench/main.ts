// The figures in docs/figures.md, measured on the shipped binaries.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Command } from "commander";
import { campaignReducer } from "../../../src/campaign/evolve.ts";
import { toolCommand } from "../../../src/engines/tools.ts";
import { Journal } from "../../../src/journal/journal.ts";
import { oneTicket } from "../../support/projects.ts";
import { progressOf } from "../rehearsal/models.ts";
import { measureGuardRatio } from "./guard.ts";
import { median, quantile, ratioToNode, residentMb, withRehearsal } from "./measure.ts";

const INSTANT_CHECK = { ".oms.json": JSON.stringify({ checks: [{ name: "test", run: "test -e add.js" }] }) };
const ONE_EDIT = oneTicket([{ run: ["echo x > x.txt"] }]);
const CAMPAIGNS = 20;

/** Twenty one-attempt campaigns, each in a session of its own. */
async function latency() {
  const runs = [];
  for (let count = 0; count < CAMPAIGNS; count++) {
    await withRehearsal(INSTANT_CHECK, { script: ONE_EDIT }, async (rehearsal) => {
      await rehearsal.begin();
      await rehearsal.finish();
      await rehearsal.until("the conductor's last word", async () => (await rehearsal.screen()).includes("git diff"));
      const at = (type) => rehearsal.events(type)[0].at;
      const timeMs = async (work) => {
        const from = performance.now();
        await work();
        return performance.now() - from;
      };
      runs.push({
        doctor: await timeMs(() => rehearsal.run(["doctor"])),
        detach: await timeMs(() => rehearsal.detach()),
        // From the model's request that is answered with the report, to the commit that the checks then start on.
        wake: at("candidate.committed") - rehearsal.turns("worker").at(-1).at,
        overhead: at("campaign.ended") - at("campaign.accepted"),
        requests: rehearsal.turns("conductor").length,
        events: rehearsal.events(),
      });
    });
  }
  const figures = {
    wake_p95_ms: quantile(
      runs.map(({ wake }) => wake),
      0.95,
    ),
    attempt_overhead_ms: median(runs.map(({ overhead }) => overhead)),
    doctor_ms: median(runs.map(({ doctor }) => doctor)),
    detach_ms: median(runs.map(({ detach }) => detach)),
    conductor_requests_per_ticket: median(runs.map(({ requests }) => requests)),
  };
  return { figures, events: runs[0].events };
}

/** Fills the journal with a real campaign's events, over and over, then measures beside a worker that is thinking. */
function atSize(count, events, suffix, idleMs) {
  const intercept = (turn, role) => (role === "worker" && progressOf(turn).key ? { hang: true } : undefined);
  return withRehearsal(INSTANT_CHECK, { script: ONE_EDIT, intercept }, async (rehearsal) => {
    const journal = new Journal({
      path: join(rehearsal.repo, ".oms/runtime-v2/journal.sqlite"),
      reducer: campaignReducer,
    });
    const round = events.filter(({ type }) => !type.startsWith("wake."));
    while (journal.count() < count) {
      const from = journal.count();
      const batch = Array.from({ length: count > 10_000 ? 200 : 1 }, () => round).flat();
      journal.transact(() => batch.map(({ seq, at, ...event }, index) => ({ key: `filler:${from + index}`, event })));
    }
    journal.close();
    await rehearsal.begin();
    await rehearsal.until("the worker", () => rehearsal.turns("worker").length === 2);
    await sleep(3000);

    const before = [rehearsal.state().seq, rehearsal.endpoint.turns.length];
    await sleep(idleMs);
    const idle = {
      idle_events: rehearsal.state().seq - before[0],
      idle_requests: rehearsal.endpoint.turns.length - before[1],
    };

    const home = join(rehearsal.home, ".oms/repos", basename(rehearsal.socket));
    const client = new Client({ name: "bench", version: "1" });
    await client.connect(new StdioClientTransport(toolCommand(join(home, "conductor"))));
    const advances = [];
    for (let calls = 0; calls < 101; calls++) {
      const from = performance.now();
      const { content } = await client.callTool({ name: "advance_campaign", arguments: {} });
      advances.push(performance.now() - from);
      if (JSON.parse(content[0].text).boundary !== "wait") throw new Error(content[0].text);
    }
    await client.close();

    const place = { cwd: rehearsal.repo, env: rehearsal.env };
    const status = ratioToNode([...rehearsal.oms, "status"], place);
    const control = join(home, "control", rehearsal.state().campaign.jobs[0].id);
    const { command } = JSON.parse(readFileSync(join(control, "settings.json"), "utf8")).hooks.PreToolUse[0].hooks[0];
    const payload = {
      session_id: "s",
      transcript_path: "/t",
      hook_event_name: "PreToolUse",
      tool_name: "Bash",
      tool_input: { command: "ls" },
    };
    const hook = ratioToNode(["/bin/sh", "-c", command], { ...place, input: JSON.stringify(payload) });
    return {
      [`status_ratio_${suffix}`]: status,
      [`hook_ratio_${suffix}`]: hook,
      [`advance_ms_${suffix}`]: median(advances),
      [`observer_mb_${suffix}`]: residentMb(rehearsal, "observer"),
      ...(idleMs > 0 && idle),
    };
  });
}

async function parallelSpeedup() {
  const tickets = Array.from({ length: 8 }, (_, index) => ({
    key: `t${index}`,
    attempts: [{ run: [`echo x > ${index}.txt`], think_ms: 30_000 }],
  }));
  const took = (max_parallel) => {
    const files = { ".oms.json": JSON.stringify({ ...JSON.parse(INSTANT_CHECK[".oms.json"]), max_parallel }) };
    return withRehearsal(files, { script: { goal: "Eight things", tickets } }, async (rehearsal) => {
      const { campaign } = await rehearsal.play();
      if (campaign.state !== "completed") throw new Error(campaign.reason);
      return Date.parse(campaign.ended_at) - Date.parse(campaign.started_at);
    });
  };
  return { parallel_speedup_4: (await took(1)) / (await took(4)) };
}

const { json, only } = new Command("bench")
  .option("--json", "print one object")
  .option("--only <parts...>", "any of: journal, guard, parallel. The latencies are always measured", [
    "journal",
    "guard",
    "parallel",
  ])
  .parse()
  .opts();

const { figures, events } = await latency();
if (only.includes("journal"))
  Object.assign(figures, await atSize(1000, events, "1k", 0), await atSize(1_000_000, events, "1m", 60_000));
if (only.includes("guard")) figures.guard_ratio = await measureGuardRatio();
if (only.includes("parallel")) Object.assign(figures, await parallelSpeedup());
const rounded = Object.entries(figures).map(([key, value]) => [key, Number(value.toFixed(2))]);
console.log(
  json
    ? JSON.stringify(Object.fromEntries(rounded), null, 2)
    : rounded.map(([key, value]) => `${key.padEnd(32)}${value}`).join("\n"),
);
process.stdout.write("", () => process.exit());
