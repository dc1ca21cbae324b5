// A day in half an hour: a queue of issues through the real CLIs, under the faults of providers and of a machine.
import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { git } from "../../support/git.ts";
import { oneTicket } from "../../support/projects.ts";
import { median, residentMb, withRehearsal } from "../bench/measure.ts";
import { claudeAllowance } from "../rehearsal/anthropic.ts";
import { retiredModel } from "../rehearsal/faults.ts";
import { startGitHub } from "../rehearsal/github/index.ts";
import { progressOf } from "../rehearsal/models.ts";
import { codexAllowance } from "../rehearsal/openai.ts";
import { seeded } from "../simulator/random.ts";

const { tickets, minutes, seed, kill, atLeast, every, pace } = new Command("soak")
  .option("--tickets <count>", "how many issues", Number, 100)
  .option("--minutes <limit>", "fail after this long", Number, 30)
  .option("--seed <seed>", "chooses the lanes, the failures and the faults", Number, 1)
  .option("--every <seconds>", "the usual time between faults", Number, 30)
  .option("--no-kill", "keep one session throughout, so that a leak shows")
  .option("--at-least <minutes>", "add issues until this long has passed", Number, 0)
  .option("--pace <seconds>", "the least time from one ticket's start to the next", Number, 0)
  .parse()
  .opts();

const LASTING = ["observer", "conductor", "watchdog", "board"];
const random = seeded(seed);
const faults = {};
const count = (kind) => Object.assign(faults, { [kind]: (faults[kind] ?? 0) + 1 });
/** The faults that wait for a request to happen to. */
const armed = { escape: null, watcher: false, retired: null };
const watchers = new Set();

const starts = new Map();

/** The advisor thinks until it is this ticket's turn, which leaves the machine to others. */
function awaitTurn(key) {
  if (!starts.has(key)) starts.set(key, Math.max(Date.now(), ...[...starts.values()].map((at) => at + pace * 1000)));
  return sleep(Math.max(0, starts.get(key) - Date.now()));
}

async function intercept(turn, role) {
  const { engine, session } = turn;
  if (turn.model === armed.retired) return retiredModel(turn);
  const { key, results } = progressOf(turn);
  if (role === "advisor" && key) await awaitTurn(key);
  if (role === "worker" && results.at(-1)?.text.includes("running in background")) return { text: "I will wait." };
  if (role === "worker" && key && armed.escape) {
    armed.escape(key);
    armed.escape = null;
    return { hang: true };
  }
  // A third silence would cost the attempt, so a worker leaves one watcher at most.
  if (role === "worker" && engine === "claude" && key && armed.watcher && !watchers.has(session)) {
    armed.watcher = false;
    watchers.add(session);
    return { call: "Bash", input: { command: "tail -f .oms.json", run_in_background: true } };
  }
  if (random.chance(0.004)) {
    count("quota");
    const resetsAt = Math.ceil(Date.now() / 1000) + 4;
    const error =
      engine === "claude"
        ? { type: "rate_limit_error", message: "limit" }
        : { type: "usage_limit_reached", resets_at: resetsAt };
    return {
      status: 429,
      headers: (engine === "claude" ? claudeAllowance : codexAllowance)({ resetsAt }),
      body: { error },
    };
  }
  if (!random.chance(0.01)) return;
  count("outage");
  return random.pick([{ cut: true }, { status: 500, body: { error: { type: "api_error", message: "down" } } }]);
}

// A ticket that waits for its turn holds a request open, and Codex gives one up after five minutes.
const plan = { checks: [{ name: "test", run: "test ! -e broken" }], max_parallel: pace > 60 ? 2 : 3 };
const files = { ".oms.json": JSON.stringify(plan) };
const config = {
  poll_seconds: 2 + pace / 10,
  idle_seconds: 10,
  retry_seconds: [1, 1, 2, 2, 4, 4],
  github: { push_without_asking: true },
};
const expected = [];

function addIssue(hub, { others }) {
  const number = hub.addIssue({ labels: ["oms:ready"] });
  const [wrong, right] = [
    { run: ["touch broken"], grade: "pass" },
    { run: [`test ! -e broken || rm broken; echo x > ${number}.txt`], grade: "pass" },
  ];
  const attempts = random.chance(0.04) ? [wrong] : random.chance(0.1) ? [wrong, right] : [right];
  others[`issue-${number}`] = { lane: random.chance(0.3) ? "long" : "short", attempts };
  expected.push(attempts.includes(right) ? `${number} done ${attempts.length}` : `${number} blocked 3`);
}

const script = { ...oneTicket([{}]), goal: "Work through the queue", accept: { queue_label: "oms:ready" } };

await withRehearsal(files, { script, config, intercept }, async (rehearsal) => {
  const hub = await startGitHub({ from: rehearsal.repo });
  git(rehearsal.repo, "remote", "add", "origin", hub.cloneUrl);
  rehearsal.env.GH_TOKEN = hub.token;
  while (expected.length < tickets) addIssue(hub, rehearsal.script);

  const again = () => rehearsal.attach({ awaitGreeting: false });
  const settings = (text) => rehearsal.write(".oms/config/oms-config.json", text);
  const endSession = {
    kill: () => rehearsal.kill().then(again),
    detach: () => rehearsal.detach().then(again),
    move: () => rehearsal.move(`${rehearsal.repo}+`).then(again),
  };
  const disturb = {
    ...(kill && endSession),
    clear: () => rehearsal.type("/clear"),
    compact: () => rehearsal.type("/compact"),
    github: () => hub.fault("outage", { times: 5 }),
    temp: () => rehearsal.cleanTemp(),
    retry: () => rehearsal.say("Retry now", "advance_campaign", { order: { kind: "unpark" } }),
    async typo() {
      settings('{ "poll_second": 2 }');
      await sleep(10_000);
      settings(JSON.stringify(config));
    },
    escape() {
      armed.escape = (key) => {
        const { pane } = rehearsal.state().campaign.jobs.find((job) => job.ticket === key && job.kind === "work") ?? {};
        if (pane) void sleep(1000).then(() => rehearsal.tmux.tryRun("send-keys", "-t", pane, "Escape"));
      };
    },
    watcher: () => Object.assign(armed, { watcher: true }),
    retired: () => Object.assign(armed, { retired: "gpt-5.6-terra" }),
  };

  const startedAt = Date.now();
  const elapsed = () => Math.round((Date.now() - startedAt) / 6000) / 10;
  const memory = [];
  // Every kind comes once before any comes again.
  let due = [];
  let [seen, ended] = [0, 0];
  await rehearsal.begin();
  for (
    let nextFaultAt = Date.now() + 20_000;
    !rehearsal.state().campaign.end;
    await sleep(config.poll_seconds * 1000)
  ) {
    const { questions, jobs } = rehearsal.state().campaign;
    for (const { seq, type } of rehearsal.journal.events(seen))
      [seen, ended] = [seq, ended + (type === "ticket.ended")];
    const [, model] = /Name one of these .*?: ([^,\s]+),/.exec(questions[0]?.text) ?? [];
    if (model) await rehearsal.answer(questions[0], `Use ${model}`);
    else if (Date.now() - startedAt > minutes * 60_000 || questions.length > 0)
      assert.fail(`Stuck after ${ended} tickets: ${questions[0]?.text}\n${await rehearsal.diagnosis()}`);
    while (Date.now() - startedAt < atLeast * 60_000 && expected.length - ended < 5) addIssue(hub, rehearsal.script);
    memory.push(Object.fromEntries(LASTING.map((role) => [role, residentMb(rehearsal, role)])));
    rehearsal.endpoint.turns.length = 0;
    if (Date.now() < nextFaultAt || jobs.length === 0) continue;
    if (due.length === 0) due = Object.keys(disturb);
    const [kind] = due.splice(random.below(due.length), 1);
    count(kind);
    const megabytes = Object.entries(memory.at(-1)).map(([role, size]) => `${role} ${Math.round(size)}`);
    console.error(`${elapsed()} min, ${ended} tickets ended, MB: ${megabytes.join(", ")}; next fault: ${kind}`);
    await disturb[kind]();
    nextFaultAt = Date.now() + (0.5 + random.below(100) / 100) * every * 1000;
  }
  await rehearsal.detach();

  const status = await rehearsal.status();
  assert.equal(status.campaign.state, "completed");
  if (!kill) assert.equal(rehearsal.events("session.started").length, 1);
  assert.deepEqual(
    status.tickets
      .toSorted((one, other) => one.issue - other.issue)
      .map(({ issue, activity, attempts }) => `${issue} ${activity} ${attempts.length}`),
    expected,
  );
  const done = status.tickets.filter(({ activity }) => activity === "done");
  assert.deepEqual(
    hub
      .pulls()
      .map(({ branch }) => branch)
      .sort(),
    done.map(({ branch }) => branch).sort(),
  );
  assert.deepEqual(rehearsal.processes(), []);
  await hub.stop();

  // A step is the loop staging one job: from its request to its activation.
  const requested = new Map(rehearsal.events("job.requested").map(({ job, at }) => [job, at]));
  const steps = rehearsal
    .events("job.activated")
    .flatMap(({ job, at }) => [at - requested.get(job)].filter(() => requested.delete(job)));
  const ends = (values) =>
    [values.slice(0, values.length / 5), values.slice(-values.length / 5)].map((fifth) =>
      Math.round(median(fifth.filter(Boolean))),
    );
  const firstAndLastFifth = {
    step_ms: ends(steps),
    ...Object.fromEntries(LASTING.map((role) => [`${role}_mb`, ends(memory.map((sample) => sample[role]))])),
  };
  const totals = {
    tickets: expected.length,
    done: done.length,
    pull_requests: hub.pulls().length,
    events: status.journal.events,
    observer_peak_mb: Math.round(Math.max(...memory.map(({ observer }) => observer))),
    minutes: elapsed(),
    sessions: rehearsal.events("session.started").length,
  };
  const noticed = {};
  for (const { cause } of rehearsal.events("job.interrupted")) noticed[cause] = (noticed[cause] ?? 0) + 1;
  console.log(JSON.stringify({ ...totals, faults, noticed, ...firstAndLastFifth }, null, 2));
  assert(totals.observer_peak_mb < 100, "The observer passed 100 MB");
  for (const [name, [first, last]] of Object.entries(firstAndLastFifth))
    assert(last <= first * 1.5, `${name} grew from ${first} to ${last}`);
  console.log("The soak passed.");
});
process.exit();
