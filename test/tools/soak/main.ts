// A day in half an hour: a queue of issues through the real CLIs, under kills, detaches, quota and outages.
import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { git } from "../../support/git.ts";
import { oneTicket } from "../../support/projects.ts";
import { median, residentMb, withRehearsal } from "../bench/measure.ts";
import { claudeAllowance } from "../rehearsal/anthropic.ts";
import { startGitHub } from "../rehearsal/github/index.ts";
import { codexAllowance } from "../rehearsal/openai.ts";
import { seeded } from "../simulator/random.ts";

const { tickets, minutes, seed } = new Command("soak")
  .option("--tickets <count>", "how many issues", Number, 100)
  .option("--minutes <limit>", "fail after this long", Number, 30)
  .option("--seed <seed>", "chooses the lanes, the failures and the faults", Number, 1)
  .parse()
  .opts();

const random = seeded(seed);
const faults = { kill: 0, detach: 0, clear: 0, compact: 0, quota: 0, outage: 0, github: 0 };

function intercept({ engine }) {
  if (random.chance(0.004)) {
    faults.quota++;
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
  faults.outage++;
  return random.pick([{ cut: true }, { status: 500, body: { error: { type: "api_error", message: "down" } } }]);
}

const files = { ".oms.json": JSON.stringify({ checks: [{ name: "test", run: "test ! -e broken" }] }) };
const config = { poll_seconds: 2, retry_seconds: [1, 1, 2, 2, 4, 4], github: { push_without_asking: true } };
const others = {};
const expected = Array.from({ length: tickets }, (_, index) => {
  const number = index + 1;
  const [wrong, right] = [
    { run: ["touch broken"] },
    { run: [`test ! -e broken || rm broken; echo x > ${number}.txt`] },
  ];
  const attempts = random.chance(0.04) ? [wrong] : random.chance(0.1) ? [wrong, right] : [right];
  others[`issue-${number}`] = { lane: random.chance(0.3) ? "long" : "short", attempts };
  return attempts.includes(right) ? `${number} done ${attempts.length}` : `${number} blocked 3`;
});
const script = { ...oneTicket([{}]), goal: "Work through the queue", accept: { queue_label: "oms:ready" }, others };

await withRehearsal(files, { script, config, intercept }, async (rehearsal) => {
  const hub = await startGitHub({ from: rehearsal.repo });
  git(rehearsal.repo, "remote", "add", "origin", hub.cloneUrl);
  rehearsal.env.GH_TOKEN = hub.token;
  for (let count = 0; count < tickets; count++) hub.addIssue({ labels: ["oms:ready"] });

  const startedAt = Date.now();
  const memory = [];
  await rehearsal.begin();
  for (let nextFaultAt = Date.now() + 30_000; !rehearsal.state().campaign.end; await sleep(2000)) {
    const { questions, tickets: begun } = rehearsal.state().campaign;
    if (Date.now() - startedAt > minutes * 60_000 || questions.length > 0)
      assert.fail(`Stuck after ${begun.length} tickets: ${questions[0]?.text}\n${await rehearsal.diagnosis()}`);
    memory.push({ observer: residentMb(rehearsal, "observer"), conductor: residentMb(rehearsal, "conductor") });
    if (Date.now() < nextFaultAt) continue;
    const kind = random.pick(["kill", "kill", "detach", "clear", "compact", "github"]);
    faults[kind]++;
    console.error(`${begun.length} tickets begun; ${kind}`);
    if (kind === "github") hub.fault("outage", { times: 5 });
    else if (kind === "clear" || kind === "compact") await rehearsal.type(`/${kind}`);
    else await rehearsal[kind]().then(() => rehearsal.attach({ awaitGreeting: false }));
    nextFaultAt = Date.now() + 20_000 + random.below(40_000);
  }
  await rehearsal.detach();

  const status = await rehearsal.status();
  assert.equal(status.campaign.state, "completed");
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
    observer_mb: ends(memory.map(({ observer }) => observer)),
    conductor_mb: ends(memory.map(({ conductor }) => conductor)),
  };
  const totals = {
    tickets,
    done: done.length,
    pull_requests: hub.pulls().length,
    events: status.journal.events,
    observer_peak_mb: Math.round(Math.max(...memory.map(({ observer }) => observer))),
    minutes: Math.round((Date.now() - startedAt) / 6000) / 10,
  };
  console.log(JSON.stringify({ ...totals, faults, ...firstAndLastFifth }, null, 2));
  assert(totals.observer_peak_mb < 100, "The observer passed 100 MB");
  for (const [name, [first, last]] of Object.entries(firstAndLastFifth))
    assert(last <= first * 1.5, `${name} grew from ${first} to ${last}`);
});
process.exit();
