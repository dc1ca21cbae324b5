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

const QUICK = { retry_seconds: [0.1, 0.2] };
const inSeconds = (seconds) => Math.ceil(Date.now() / 1000) + seconds;
const midWork = ({ results }) => results.length === 2;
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

function expectNoRequestWhileParked(rehearsal) {
  for (const { engine, at, until } of rehearsal.events("engine.parked")) {
    const early = rehearsal.endpoint.turns.filter((turn) => turn.engine === engine && turn.at > at && turn.at < until);
    expect(early.map(({ system }) => /# You.*/.exec(system)?.[0])).toEqual([]);
  }
}

test.each(["short", "long"])(
  "in the %s lane, quota parks the worker and the grader until the true reset, and each resumes",
  async (lane) => {
    const resets = [];
    const intercept = either(fault("worker", quota(resets), { when: midWork }), fault("grader", quota(resets)));
    const rehearsal = rehearse(oneTicket([{ run: [FIX] }], lane), { intercept });
    await rehearsal.begin();
    await rehearsal.until("the park", () => causes(rehearsal).length > 0);
    // Seen as of the moment of the park, so that a slow machine cannot miss it.
    const state = rehearsal.events().slice(0, rehearsal.events("job.interrupted")[0].seq).reduce(evolve, initialState);
    expect(
      viewTicket({ state, now: resets[0] - 1, attended: true }, state.campaign, state.campaign.tickets[0]),
    ).toMatchObject({
      activity: "working",
      health: "parked",
      resumes_at: new Date(resets[0]).toISOString(),
    });
    await rehearsal.finish();
    expectCompleted(await rehearsal.status(), "pass/pass");
    expect(causes(rehearsal)).toEqual(["quota", "quota"]);
    expect([...new Set(rehearsal.events("engine.parked").map(({ until }) => until))]).toEqual(resets);
    expect([conversations(rehearsal, "worker"), conversations(rehearsal, "grader")]).toEqual([1, 1]);
    expectNoRequestWhileParked(rehearsal);
  },
);

test("the conductor's own quota, a weekly one included, holds routing while running jobs finish", async () => {
  const resets = [];
  const isWake = (_, turn) => turn.messages.findLast(({ role }) => role !== "system").text.includes("OMS event");
  const intercept = fault("conductor", quota(resets, "seven_day"), { when: isWake });
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }]), { intercept });
  expectCompleted(await rehearsal.play(), "pass/pass");
  expect(rehearsal.events("engine.parked")[0]).toMatchObject({ engine: "claude", until: resets[0] });
  expect(conversations(rehearsal, "conductor")).toBe(1);
  expectNoRequestWhileParked(rehearsal);
});

test.each(["short", "long"])(
  "in the %s lane, a printed banner parks nothing, and an allowance used up with no error does",
  async (lane) => {
    const banner =
      "■ You’ve hit your usage limit. Try again at 11:15 AM. You have hit your 5-hour limit · resets 8:42am (UTC)";
    const spent = (turn) => {
      const resetsAt = inSeconds(12);
      const headers =
        turn.engine === "claude"
          ? claudeAllowance({ resetsAt, status: "allowed", overage: "allowed" })
          : codexAllowance({ resetsAt });
      return {
        headers,
        ...(turn.engine === "claude"
          ? { call: "Bash", input: { command: "true" } }
          : { call: "exec_command", input: { cmd: "true" } }),
      };
    };
    // Had OMS let it go on, this request would be paid for, and it never ends.
    const billed = fault("worker", () => ({ hang: true }), {
      when: ({ results }) => results.length === 4 && causes(rehearsal).length === 0,
    });
    const intercept = either(fault("worker", spent, { when: ({ results }) => results.length === 3 }), billed);
    const rehearsal = rehearse(oneTicket([{ run: [`echo '${banner}'`, FIX] }], lane), { intercept });
    expectCompleted(await rehearsal.play(), "pass/pass");
    expect(causes(rehearsal)).toEqual(["quota"]);
    expect(rehearsal.events("engine.parked")[0].message).toContain("allowance used up");
  },
);

test.each(["short", "long"])(
  "in the %s lane, outages are retried, then shown in the provider's words; a login asks at once",
  async (lane) => {
    const troubles = [
      failure(500, "boom"),
      () => ({ cut: true }),
      failure(429, "slow down, friend"),
      failure(401, "token expired"),
    ];
    // A CLI may try again by itself, so each trouble lasts until OMS has recorded it.
    const intercept = (_, role) => (role === "worker" ? troubles[causes(rehearsal).length]?.() : undefined);
    const rehearsal = rehearse(oneTicket([{ run: [FIX] }], lane, { answers: ["try again", "logged in again"] }), {
      intercept,
      config: QUICK,
    });
    expectCompleted(await rehearsal.play(), "pass/pass");
    expect(causes(rehearsal)).toEqual(["outage", "outage", "outage", "login"]);
    expect(rehearsal.events("question.asked").map(({ question }) => question.text)).toEqual([
      expect.stringMatching(/keeps failing: .*(slow down, friend|429)/),
      expect.stringMatching(/needs a login[\s\S]*(claude auth|codex) login/),
    ]);
  },
);

test("malformed answers, a cyclic plan, a hung call and the conductor's own outage are each ridden out", async () => {
  const cyclic = ["a", "b"].map((key) => ({
    key,
    title: key,
    lane: "short",
    approach: "x",
    criteria: ["x"],
    unseal: [],
    after: [key === "a" ? "b" : "a"],
  }));
  const intercept = either(
    fault("advisor", () => ({ text: "not json" })),
    fault("advisor", () => ({ text: JSON.stringify({ tickets: cyclic, unrelated_failures: [] }) })),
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
  const config = { retry_seconds: [0, 0, 0, 0, 0, 0], stall_minutes: 0.25, watchdog_minutes: 0.1 };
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

test("Claude's trust question waits for the operator, once, and a dialog in a worker's pane is shown and never answered", async () => {
  // Codex offers to replace this model, and OMS has not been told of that offer.
  const config = { models: { codex_goal: { engine: "codex", id: "gpt-5.6-luna" } } };
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }], "long"), { trusted: false, config });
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
  await rehearsal.until("the end", () => rehearsal.state().campaign.end);
  expectCompleted(await rehearsal.status(), "pass/pass");
  expect(rehearsal.turns("worker")[0].model).toBe("gpt-5.6-luna");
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

test("Codex runs with its effort, no daemon, and the operator's own login file, which a refresh writes through", async () => {
  const held = gate("worker");
  const config = { models: { codex_goal: { engine: "codex", id: "gpt-5.6-terra", reasoning_effort: "xhigh" } } };
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }], "long"), { intercept: held.intercept, config });
  const login = join(rehearsal.home, ".codex/auth.json");
  writeCodexLogin(rehearsal.home, Date.now() - 86_400_000);
  await rehearsal.begin();
  await rehearsal.until("the worker", () => held.reached);
  const commands = rehearsal.processes().map((pid) => [pid, readFileSync(`/proc/${pid}/cmdline`, "utf8")]);
  const [pid] = commands.find(([, command]) => command.includes("\0resume\0--no-daemon"));
  const home = /(?:^|\0)CODEX_HOME=([^\0]+)/.exec(readFileSync(`/proc/${pid}/environ`, "utf8"))[1];
  expect(lstatSync(join(home, "auth.json")).isSymbolicLink()).toBe(true);
  expect(readFileSync(login, "utf8")).toContain("dummy-codex-refreshed");
  expect(rehearsal.turns("worker")[0]).toMatchObject({
    model: "gpt-5.6-terra",
    body: { reasoning: { effort: "xhigh" } },
  });
  held.release();
  await rehearsal.finish();
  expectCompleted(await rehearsal.status(), "pass/pass");
});

test.each(["short", "long"])("in the %s lane, a worker reaches an allowed domain and no other", async (lane) => {
  // The scripted endpoint is the only server there is, and it answers 404 to this.
  const fetch = (host) =>
    `curl -s -m 20 --noproxy '' -o /dev/null -w 'status=%{http_code}' http://${host}:18080/openai/ping; true`;
  const rehearsal = rehearse(oneTicket([{ run: [fetch("127.0.0.1"), fetch("127.0.0.2"), FIX] }], lane), {
    config: { allowed_domains: ["127.0.0.1"] },
  });
  expectCompleted(await rehearsal.play(), "pass/pass");
  const [allowed, other] = lastSeenBy(rehearsal, "worker").results;
  expect([allowed, other]).toEqual([
    expect.stringContaining("status=404"),
    expect.stringMatching(/status=403|blocked|allowlist/i),
  ]);
});
