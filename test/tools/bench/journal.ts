// What the journal's size costs, measured in a live queue beside a worker that is thinking.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { toolCommand } from "../../../src/engines/tools.ts";
import { git } from "../../support/git.ts";
import { startGitHub } from "../rehearsal/github/index.ts";
import { progressOf } from "../rehearsal/models.ts";
import { instantCheck, ONE_EDIT } from "./campaigns.ts";
import { lengthenQueue } from "./long-queue.ts";
import { median, ratioOf, ratioToNode, residentMb, withRehearsal } from "./measure.ts";

const LABEL = "oms:ready";
const DOCTOR_ROUNDS = 11;
const SIZES = { "1k": { events: 1000, tickets: 5 }, "1m": { events: 1_000_000, tickets: 5000 } };

export function measureJournal(suffix, { config }) {
  const intercept = (turn, role) =>
    role === "worker" && progressOf(turn).key === "issue-2" ? { hang: true } : undefined;
  const script = { ...ONE_EDIT, goal: "Work through the queue", accept: { queue_label: LABEL } };
  const options = { script, intercept, config: { ...config, poll_seconds: 1, github: { push_without_asking: true } } };
  return withRehearsal(instantCheck({ max_parallel: 1 }), options, async (rehearsal) => {
    const hub = await startGitHub({ from: rehearsal.repo });
    try {
      await startLongQueue(rehearsal, hub, SIZES[suffix]);
      // This comes first, because the hooks that are timed next add events of their own.
      const idle = suffix === "1m" && (await measureIdle(rehearsal));
      const figures = Object.entries(await measure(rehearsal)).map(([key, value]) => [`${key}_${suffix}`, value]);
      return { ...Object.fromEntries(figures), ...idle };
    } finally {
      await hub.stop();
    }
  });
}

const homeOf = (rehearsal) => join(rehearsal.home, ".oms/repos", basename(rehearsal.socket));

async function startLongQueue(rehearsal, hub, size) {
  git(rehearsal.repo, "remote", "add", "origin", hub.cloneUrl);
  rehearsal.env.GH_TOKEN = hub.token;
  for (const _ of [1, 2]) hub.addIssue({ labels: [LABEL] });
  const isThinking = (from) => rehearsal.turns("worker", from).some((turn) => progressOf(turn).key === "issue-2");
  const first = () => rehearsal.state().campaign.tickets[0];
  await rehearsal.begin();
  await rehearsal.until("the first issue", () => first()?.phase.tidied && isThinking(0));
  hub.merge(hub.pulls()[0].number);
  await rehearsal.until("the merge", () => first().pull.checks === "closed");
  await rehearsal.detach();

  rehearsal.journal.close();
  lengthenQueue({ path: rehearsal.journalPath }, "issue-1", size);
  // The loopback GitHub has none of those issues, and is polled no more often than a real one.
  const settings = ".oms/config/oms-config.json";
  const config = JSON.parse(readFileSync(join(rehearsal.home, settings), "utf8"));
  rehearsal.write(settings, JSON.stringify({ ...config, poll_seconds: undefined }));
  const from = rehearsal.endpoint.turns.length;
  await rehearsal.attach();
  await rehearsal.until("the worker", () => isThinking(from));
  await sleep(3000);
  const { tickets, journal } = await rehearsal.status();
  const done = tickets.filter(({ activity }) => activity === "done").length;
  if (done !== size.tickets || journal.events < size.events)
    throw new Error(`The journal has ${done} finished tickets and ${journal.events} events.`);
}

async function measureIdle(rehearsal) {
  const [events, requests] = [rehearsal.state().seq, rehearsal.endpoint.turns.length];
  await sleep(60_000);
  return { idle_events: rehearsal.state().seq - events, idle_requests: rehearsal.endpoint.turns.length - requests };
}

async function measureAdvance(rehearsal) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport(toolCommand(join(homeOf(rehearsal), "conductor"))));
  const advances = [];
  for (let calls = 0; calls < 101; calls++) {
    const from = performance.now();
    const { content } = await client.callTool({ name: "advance_campaign", arguments: {} });
    advances.push(performance.now() - from);
    if (JSON.parse(content[0].text).boundary !== "wait") throw new Error(content[0].text);
  }
  await client.close();
  return median(advances);
}

async function measure(rehearsal) {
  const place = { cwd: rehearsal.repo, env: rehearsal.env };
  const control = join(homeOf(rehearsal), "control", rehearsal.state().campaign.jobs[0].id);
  const { command } = JSON.parse(readFileSync(join(control, "settings.json"), "utf8")).hooks.PreToolUse[0].hooks[0];
  const payload = {
    session_id: "s",
    transcript_path: "/t",
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command: "ls" },
  };
  // A clone has the same files and remote, and no journal.
  const empty = join(rehearsal.folder, "empty");
  git(rehearsal.folder, "clone", "-q", rehearsal.repo, empty);
  git(empty, "remote", "set-url", "origin", git(rehearsal.repo, "remote", "get-url", "origin"));
  const doctor = [...rehearsal.oms, "doctor"];
  return {
    advance_ms: await measureAdvance(rehearsal),
    status_ratio: ratioToNode([...rehearsal.oms, "status"], place),
    doctor_growth: ratioOf([doctor, place], [doctor, { ...place, cwd: empty }], DOCTOR_ROUNDS),
    hook_ratio: ratioToNode(["/bin/sh", "-c", command], { ...place, input: JSON.stringify(payload) }),
    observer_mb: residentMb(rehearsal, "observer"),
  };
}
