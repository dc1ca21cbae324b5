// What the providers do over a day, played through the real CLIs. None of it may cost an attempt.
import { lstatSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { evolve } from "../../src/campaign/evolve.ts";
import { initialState } from "../../src/campaign/state.ts";
import { viewTicket } from "../../src/status/view.ts";
import {
  either,
  expectCompleted,
  FIX,
  fault,
  gate,
  lastSeenBy,
  oneTicket,
  rehearse,
  WRONG,
} from "../support/campaign.ts";
import { git } from "../support/repo.ts";
import { claudeAllowance } from "../tools/rehearsal/anthropic.ts";
import { writeCodexLogin, writeTrust } from "../tools/rehearsal/clis.ts";
import { retiredModel } from "../tools/rehearsal/faults.ts";
import { progressOf } from "../tools/rehearsal/models.ts";
import { codexAllowance } from "../tools/rehearsal/openai.ts";
import { commandOf } from "../tools/rehearsal/rehearsal.ts";

const EVERY_WAKE = { conductor_turns: "every_wake" };
const inSeconds = (seconds) => Math.ceil(Date.now() / 1000) + seconds;
const causes = (rehearsal) => rehearsal.events("job.interrupted").map(({ cause }) => cause);
const conversations = (rehearsal, role) => new Set(rehearsal.turns(role).map(({ session }) => session)).size;

/** A refusal for quota, as each provider words it. Each reset time is added to `resets`. */
const quota = (resets, window) => (turn) => {
  const resetsAt = inSeconds(10);
  resets.push(resetsAt * 1000);
  return turn.engine === "claude"
    ? {
        status: 429,
        headers: claudeAllowance({ resetsAt, window }),
        body: { type: "error", error: { type: "rate_limit_error", message: "limit" } },
      }
    : {
        status: 429,
        headers: codexAllowance({ resetsAt }),
        body: { error: { type: "usage_limit_reached", plan_type: "plus", resets_at: resetsAt } },
      };
};
const failure = (status, message) => () => ({ status, body: { type: "error", error: { type: "api_error", message } } });

function expectNoRequestWhileParked(rehearsal, resets) {
  for (const { engine, at, until } of rehearsal.events("engine.parked").filter(({ until }) => resets.includes(until))) {
    const early = rehearsal.endpoint.turns.filter((turn) => turn.engine === engine && turn.at > at && turn.at < until);
    expect(early.map(({ system }) => /# You.*/.exec(system)?.[0])).toEqual([]);
  }
}

const BANNER =
  "■ You’ve hit your usage limit. Try again at 11:15 AM. You have hit your 5-hour limit · resets 8:42am (UTC)";

/** A reply that succeeds, with headers which say that the allowance is used up. */
const lastOfAllowance = (resets) => (turn) => {
  const resetsAt = inSeconds(12);
  resets.push(resetsAt * 1000);
  return turn.engine === "claude"
    ? {
        headers: claudeAllowance({ resetsAt, status: "allowed", overage: "allowed" }),
        call: "Bash",
        input: { command: "true" },
      }
    : { headers: codexAllowance({ resetsAt }), call: "exec_command", input: { cmd: "true" } };
};

/** Parks the worker by a refusal, then by a reply that uses up the allowance. Both come after it has printed a banner. */
function workerQuota(resets, parks) {
  const worker = (parked, results, reply) =>
    fault("worker", reply, { when: (progress) => parks() === parked && progress.results.length === results });
  return either(
    worker(0, 3, quota(resets)),
    worker(1, 3, lastOfAllowance(resets)),
    // Had OMS let it go on, this request would be paid for, and it never ends.
    worker(1, 4, () => ({ hang: true })),
  );
}
const PRINTS_BANNER = [{ run: [`echo '${BANNER}'`, FIX] }];

/** With these, Claude's limit menu opens with its cursor on paid usage. */
const PAID_FIRST = {
  cachedGrowthBookFeatures: { tengu_jade_anvil_4: true },
  oauthAccount: {
    accountUuid: "account",
    organizationUuid: "organization",
    emailAddress: "operator@example.com",
    billingType: "stripe_subscription",
    hasExtraUsageEnabled: true,
  },
};

test("quota parks the conductor, Claude's worker and Codex's grader until the true reset, as does an allowance used up with no error; a printed banner does not, and paid usage is never chosen", async () => {
  const resets = [];
  const isWake = (_, turn) => turn.messages.findLast(({ role }) => role !== "system").text.includes("OMS event");
  const intercept = either(
    fault("conductor", quota(resets, "seven_day"), { when: isWake }),
    workerQuota(resets, () => causes(rehearsal).length),
    fault("grader", quota(resets)),
  );
  const rehearsal = rehearse(oneTicket(PRINTS_BANNER), { intercept, config: EVERY_WAKE });
  writeTrust(rehearsal.home, [rehearsal.repo], PAID_FIRST);
  await rehearsal.begin();
  await rehearsal.until("the menu", async () => /❯ 1\. .*usage credits/.test(await rehearsal.screen()), 20);
  await rehearsal.finish();
  expectCompleted(await rehearsal.status(), "pass/pass");
  expect(causes(rehearsal)).toEqual(["quota", "quota", "quota"]);
  const parks = rehearsal.events("engine.parked");
  const [ofConductor, ofWorker, ofAllowance, ofGrader] = resets;
  expect(parks[0]).toMatchObject({ engine: "claude", until: ofConductor });
  expect([...new Set(parks.map(({ until }) => until))]).toEqual(resets);
  expect(parks.find(({ until }) => until === ofAllowance).message).toContain("allowance used up");
  expect(["conductor", "worker", "grader"].map((role) => conversations(rehearsal, role))).toEqual([1, 1, 1]);
  expectNoRequestWhileParked(rehearsal, [ofConductor, ofWorker, ofGrader]);

  const state = rehearsal.events().slice(0, rehearsal.events("job.interrupted")[0].seq).reduce(evolve, initialState);
  expect(
    viewTicket({ state, now: ofWorker - 1, attended: true }, state.campaign, state.campaign.tickets[0]),
  ).toMatchObject({
    activity: "working",
    health: "parked",
    resumes_at: new Date(ofWorker).toISOString(),
  });
});

test("quota parks Codex's worker in the same ways; its wait on a command is progress and costs no request; CJK pages come whole", async () => {
  const resets = [];
  const goal = "漢字😀".repeat(6000);
  const calls = [
    { call: "exec_command", input: { cmd: "until [ -e go ]; do sleep 0.1; done; rm go; echo WAITED" } },
    ...[2, 3].map((page) => ({ call: "mcp__oms__read_assignment", input: { page } })),
    { call: "mcp__oms__run_command", input: { command: `node -p '"語".repeat(19000)'` } },
  ];
  const rehearsal = rehearse(oneTicket([{ ...PRINTS_BANNER[0], calls }], "long", { accept: { goal } }), {
    intercept: workerQuota(resets, () => causes(rehearsal).length),
    // A wait is then reported every second.
    config: { stall_minutes: 0.04 },
  });
  await rehearsal.begin();
  // Left to itself, Codex would ask the model after ten seconds whether to wait on.
  const waits = () => rehearsal.events("job.active").filter(({ action }) => action === "Waiting for a command");
  await rehearsal.until("the wait to count", () => rehearsal.state().seq && waits().length > 12, 500);
  const [worktree] = /(?<=^worktree ).*-main-1$/m.exec(git(rehearsal.repo, "worktree", "list", "--porcelain"));
  writeFileSync(join(worktree, "go"), "");
  await rehearsal.finish();
  expectCompleted(await rehearsal.status(), "pass/pass");
  expect(causes(rehearsal)).toEqual(["quota", "quota"]);
  expect([...new Set(rehearsal.events("engine.parked").map(({ until }) => until))]).toEqual(resets);
  expect(conversations(rehearsal, "worker")).toBe(1);
  expectNoRequestWhileParked(rehearsal, resets.slice(0, 1));

  const { assignment, results } = lastSeenBy(rehearsal, "worker");
  expect(results[2]).toContain("WAITED");
  expect(assignment.replace(/\n\n\[Page .*\n/g, "").includes(goal)).toBe(true);
  expect(results[5].match(/語/g)).toHaveLength(19_000);
});

/** Takes a worker through three outages, a lost login, a retired model, Esc and `more`, and then to two hosts. */
async function rideOut({ config, more = [], prepare = () => {} }) {
  const pressEscape = () => {
    void rehearsal.tmux.run("send-keys", "-t", rehearsal.state().campaign.jobs[0].pane, "Escape");
    return { hang: true };
  };
  const troubles = [
    failure(500, "boom"),
    () => ({ cut: true }),
    failure(429, "slow down, friend"),
    failure(401, "token expired"),
    retiredModel,
    (turn) => (progressOf(turn).results.length === 1 ? pressEscape() : undefined),
    ...more,
  ];
  // A CLI may try again by itself, so each trouble lasts until OMS has recorded it.
  const intercept = (turn, role) => (role === "worker" ? troubles[causes(rehearsal).length]?.(turn) : undefined);
  // The scripted endpoint is the only server there is, and it answers 404 to this.
  const fetch = (host) =>
    `curl -s -m 20 --noproxy '' -o /dev/null -w 'status=%{http_code}' http://${host}:18080/openai/ping; true`;
  const run = [fetch("127.0.0.1"), fetch("127.0.0.2"), FIX];
  const rehearsal = rehearse(oneTicket([{ run }], "long", { answers: ["try again", "No, logged in again"] }), {
    intercept,
    config: { ...config, retry_seconds: [0.1, 0.2], idle_seconds: 3, allowed_domains: ["127.0.0.1"] },
  });
  prepare(rehearsal);
  await rehearsal.begin();
  await rehearsal.finish();
  const [question] = rehearsal.state().campaign.questions;
  const offered = /Name one of these for the rest of this campaign: (.*)\.\n/.exec(question.text)[1].split(", ");
  await rehearsal.answer(question, `Use ${offered.at(-1)}, please.`);
  await rehearsal.finish();
  const status = await rehearsal.status();
  expectCompleted(status, "pass/pass");
  expect(causes(rehearsal).slice(0, 6)).toEqual(["outage", "outage", "outage", "login", "refused", "stalled"]);
  expect(rehearsal.events("question.asked").map(({ question }) => question.text)).toEqual([
    expect.stringMatching(/keeps failing: .*(slow down, friend|429)/),
    expect.stringMatching(/needs a login[\s\S]*(claude auth|codex) login/),
    expect.stringMatching(/was refused: .*model/),
  ]);
  expect(rehearsal.turns("worker").at(-1).model).toContain(offered.at(-1));
  expect(lastSeenBy(rehearsal, "worker").results.slice(0, 2)).toEqual([
    expect.stringContaining("status=404"),
    expect.stringMatching(/status=403|blocked|allowlist/i),
  ]);
  const told = JSON.stringify(rehearsal.turns("worker").at(-1).body);
  expect(told).toContain("Your shell reaches no host but 127.0.0.1,");
  expect(told).toContain("If that command needed the network: your shell reaches only 127.0.0.1,");
  return { rehearsal, status, offered };
}

test("Codex: outages are retried, then shown in its words; a login and a retired model ask at once; Esc is noticed; only an allowed domain is reached", async () => {
  const { rehearsal, offered } = await rideOut({});
  expect(causes(rehearsal)).toHaveLength(6);
  // Codex marks both defaults for replacement.
  expect(offered.filter((id) => /5\.6-(sol|terra)/.test(id))).toEqual([]);
});

test("Claude: the same, and a watcher left running is noticed; with only Claude every role is its own, and personal instructions are an opt-in", async () => {
  const watcher = { call: "Bash", input: { command: "tail -f add.js", run_in_background: true } };
  const { rehearsal, status } = await rideOut({
    config: {
      claude_only: true,
      personal_instructions: true,
      models: { claude_grader: { engine: "claude", id: "haiku" } },
    },
    more: [(turn) => [undefined, watcher, { text: "I will wait." }][progressOf(turn).results.length]],
    prepare(machine) {
      machine.write(".claude/CLAUDE.md", "MY-OWN-HABITS");
      machine.write(".codex/auth.json", "");
    },
  });
  expect(rehearsal.events("job.interrupted").slice(6)).toMatchObject([
    { cause: "silent", message: expect.stringContaining("left a command running") },
  ]);
  expect(new Set(rehearsal.endpoint.turns.map(({ engine }) => engine))).toEqual(new Set(["claude"]));
  expect(status.campaign.same_engine).toBe(true);
  expect((await rehearsal.run(["status"])).stdout).toContain("not independent");
  expect(rehearsal.turns("grader")[0].model).toContain("haiku");
  expect(["worker", "grader"].map((role) => rehearsal.turns(role)[0].system.includes("MY-OWN-HABITS"))).toEqual([
    true,
    false,
  ]);
});

test("malformed answers, a cyclic plan, a hung call and the conductor's own outage are each ridden out", async () => {
  const change = { title: "x", branch: "x" };
  const cyclic = ["a", "b"].map((key) => ({
    key,
    title: key,
    lane: "short",
    approach: "x",
    criteria: ["x"],
    proof: { required: false, reason: "x" },
    unseal: [],
    after: [key === "a" ? "b" : "a"],
  }));
  const intercept = either(
    fault("advisor", () => ({ text: "not json" })),
    fault("advisor", () => ({ text: JSON.stringify({ change, tickets: cyclic, unrelated_failures: [] }) })),
    (_, role) => (role === "grader" && !causes(rehearsal).includes("stalled") ? { hang: true } : undefined),
    fault("reflection", () => ({ call: "mcp__oms__submit_answer", input: { reflection: 7 } }), {
      when: ({ key }) => key,
    }),
    (_, role) =>
      role === "conductor" &&
      rehearsal.events("reflection.given").length > 0 &&
      rehearsal.events("conductor.interrupted").length < 5
        ? failure(529, "Overloaded")()
        : undefined,
  );
  const config = { ...EVERY_WAKE, retry_seconds: [0, 0, 0, 0], stall_minutes: 0.25, watchdog_minutes: 0.1 };
  const rehearsal = rehearse(oneTicket([{ run: [WRONG] }, { run: [FIX] }]), { intercept, config });
  await rehearsal.begin();
  await rehearsal.finish();
  expect((await rehearsal.status()).campaign).toMatchObject({
    state: "needs_human",
    reason: expect.stringMatching(/conductor.*529/),
  });
  rehearsal.answers.push("go on");
  await rehearsal.finish();
  expectCompleted(await rehearsal.status(), "fail/pass", "pass/pass");
  expect(causes(rehearsal).slice(0, 2)).toEqual(["silent", "silent"]);
  expect(causes(rehearsal)).toContain("stalled");
  expect(rehearsal.turns("advisor")[2].messages.at(-1).text).toContain("form a cycle: a, b");
  expect(lastSeenBy(rehearsal, "reflection").results[0]).toMatch(/invalid/i);
});

test("Claude's trust question and a dialog in Codex's pane wait for the operator; Codex then runs with its effort, no daemon, and a login that a refresh writes through", async () => {
  // Codex offers to replace this model, and OMS has not been told of that offer.
  const config = { models: { codex_goal: { engine: "codex", id: "gpt-5.6-luna", reasoning_effort: "xhigh" } } };
  const held = gate("worker");
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }], "long"), {
    trusted: false,
    config,
    intercept: held.intercept,
  });
  writeCodexLogin(rehearsal.home, Date.now() - 86_400_000);
  await rehearsal.attach({ awaitGreeting: false });
  await rehearsal.until("the trust question", async () => (await rehearsal.screen()).includes("❯ No, exit"));
  expect(rehearsal.endpoint.turns).toEqual([]);
  await rehearsal.choose("conductor", /❯ Yes, I trust/);
  await rehearsal.giveGoal();
  await rehearsal.finish();
  expect((await rehearsal.status()).campaign).toMatchObject({
    state: "needs_human",
    reason: expect.stringMatching(/dialog[\s\S]*main\/work[\s\S]*model/),
  });
  expect(rehearsal.turns("worker")).toEqual([]);

  await rehearsal.choose("job", /› 2\./);
  await rehearsal.until("the worker", () => held.reached);
  const commands = rehearsal.processes().map((pid) => [pid, commandOf(pid)]);
  const [pid] = commands.find(([, command]) => command.includes(" resume --no-daemon"));
  const home = /(?:^|\0)CODEX_HOME=([^\0]+)/.exec(readFileSync(`/proc/${pid}/environ`, "utf8"))[1];
  expect(lstatSync(join(home, "auth.json")).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(rehearsal.home, ".codex/auth.json"), "utf8")).toContain("dummy-codex-refreshed");
  expect(rehearsal.turns("worker")[0]).toMatchObject({
    model: "gpt-5.6-luna",
    body: { reasoning: { effort: "xhigh" } },
  });
  held.release();
  await rehearsal.until("the end", () => rehearsal.state().campaign.end);
  expectCompleted(await rehearsal.status(), "pass/pass");
});
