// What the providers do over a day, played through the real CLIs. None of it may cost an attempt.
import { lstatSync, readFileSync } from "node:fs";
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
import { claudeAllowance } from "../tools/rehearsal/anthropic.ts";
import { writeCodexLogin } from "../tools/rehearsal/clis.ts";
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

test.each(["short", "long"])(
  "in the %s lane, quota parks the conductor, the worker and the grader until the true reset, as does an allowance used up with no error, and a printed banner does not",
  async (lane) => {
    const resets = [];
    const worker = (parks, results, reply) =>
      fault("worker", reply, {
        when: (progress) => causes(rehearsal).length === parks && progress.results.length === results,
      });
    const isWake = (_, turn) => turn.messages.findLast(({ role }) => role !== "system").text.includes("OMS event");
    const intercept = either(
      fault("conductor", quota(resets, lane === "short" ? "seven_day" : "five_hour"), { when: isWake }),
      worker(0, 3, quota(resets)),
      worker(1, 3, lastOfAllowance(resets)),
      // Had OMS let it go on, this request would be paid for, and it never ends.
      worker(1, 4, () => ({ hang: true })),
      fault("grader", quota(resets)),
    );
    const rehearsal = rehearse(oneTicket([{ run: [`echo '${BANNER}'`, FIX] }], lane), {
      intercept,
      config: EVERY_WAKE,
    });
    expectCompleted(await rehearsal.play(), "pass/pass");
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
  },
);

test.each(["short", "long"])(
  "in the %s lane, outages are retried, then shown in the provider's words; a login asks at once; the worker reaches an allowed domain and no other",
  async (lane) => {
    const troubles = [
      failure(500, "boom"),
      () => ({ cut: true }),
      failure(429, "slow down, friend"),
      failure(401, "token expired"),
    ];
    // A CLI may try again by itself, so each trouble lasts until OMS has recorded it.
    const intercept = (_, role) => (role === "worker" ? troubles[causes(rehearsal).length]?.() : undefined);
    // The scripted endpoint is the only server there is, and it answers 404 to this.
    const fetch = (host) =>
      `curl -s -m 20 --noproxy '' -o /dev/null -w 'status=%{http_code}' http://${host}:18080/openai/ping; true`;
    const run = [fetch("127.0.0.1"), fetch("127.0.0.2"), FIX];
    const rehearsal = rehearse(oneTicket([{ run }], lane, { answers: ["try again", "logged in again"] }), {
      intercept,
      config: { retry_seconds: [0.1, 0.2], allowed_domains: ["127.0.0.1"] },
    });
    expectCompleted(await rehearsal.play(), "pass/pass");
    expect(causes(rehearsal)).toEqual(["outage", "outage", "outage", "login"]);
    expect(rehearsal.events("question.asked").map(({ question }) => question.text)).toEqual([
      expect.stringMatching(/keeps failing: .*(slow down, friend|429)/),
      expect.stringMatching(/needs a login[\s\S]*(claude auth|codex) login/),
    ]);
    expect(lastSeenBy(rehearsal, "worker").results.slice(0, 2)).toEqual([
      expect.stringContaining("status=404"),
      expect.stringMatching(/status=403|blocked|allowlist/i),
    ]);
  },
);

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
      rehearsal.events("conductor.interrupted").length < 7
        ? failure(529, "Overloaded")()
        : undefined,
  );
  const config = { ...EVERY_WAKE, retry_seconds: [0, 0, 0, 0, 0, 0], stall_minutes: 0.25, watchdog_minutes: 0.1 };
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

test("with only Claude, every role is Claude's and the evidence says so; personal instructions are an opt-in", async () => {
  const config = {
    claude_only: true,
    personal_instructions: true,
    models: { claude_grader: { engine: "claude", id: "haiku" } },
  };
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }], "long"), { config });
  rehearsal.write(".claude/CLAUDE.md", "MY-OWN-HABITS");
  rehearsal.write(".codex/auth.json", "");
  const status = await rehearsal.play();
  expectCompleted(status, "pass/pass");
  expect(new Set(rehearsal.endpoint.turns.map(({ engine }) => engine))).toEqual(new Set(["claude"]));
  expect(status.campaign.same_engine).toBe(true);
  expect((await rehearsal.run(["status"])).stdout).toContain("not independent");
  expect(rehearsal.turns("grader")[0].model).toContain("haiku");
  expect(["worker", "grader"].map((role) => rehearsal.turns(role)[0].system.includes("MY-OWN-HABITS"))).toEqual([
    true,
    false,
  ]);
});
