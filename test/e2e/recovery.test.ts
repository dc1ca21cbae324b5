import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Tmux } from "../../src/tmux/tmux.ts";
import {
  ADDER,
  expectCompleted,
  FIX,
  fileOnBranch,
  gate,
  lastSeenBy,
  oneTicket,
  rehearse,
  WRONG,
} from "../support/campaign.ts";
import { git, makeRepo, writeFiles } from "../support/repo.ts";
import { commandOf, signal } from "../tools/rehearsal/rehearsal.ts";
import { assertNothingTwice, assertRecovered, sweepScript } from "../tools/rehearsal/sweep.ts";

const afterOneCommand = ({ results }) => results.length === 2;
const pane = (role) => new RegExp(`pane\\.c?js ${role}`);
const pidOf = (rehearsal, pattern) => rehearsal.processes().find((pid) => pattern.test(commandOf(pid)));

test("a sample of the sweep: two attempts outlast a kill, a detach and another kill", async () => {
  const faults = [6, 33, 70].map((after_events, index) => ({ after_events, do: index === 1 ? "detach" : "kill" }));
  const rehearsal = rehearse(sweepScript("short", faults));
  assertRecovered(rehearsal, await rehearsal.play());
  expect(rehearsal.events("session.started").length).toBeGreaterThan(2);
});

test("a killed Codex worker resumes its own conversation with its edits, and a deleted worktree is rebuilt", async () => {
  const held = gate("worker", afterOneCommand);
  const attempts = [{ run: ["echo draft >> draft.txt", WRONG] }, { run: ["cat add.js", FIX] }];
  const rehearsal = rehearse(oneTicket(attempts, "long"), {
    intercept: held.intercept,
    config: { conductor_turns: "every_wake" },
  });
  await rehearsal.begin();
  await rehearsal.until("the first edit", () => held.reached);
  await rehearsal.kill();
  expect((await rehearsal.status()).tickets[0].health).toBe("stopped");

  const second = gate("worker", (progress) => progress.number === 2 && !second.reached);
  rehearsal.intercept = second.intercept;
  await rehearsal.attach();
  await rehearsal.until("the second attempt", () => second.reached);
  const first = rehearsal.turns("worker").filter((turn) => JSON.stringify(turn.messages).includes("main, attempt 1"));
  expect(new Set(first.map(({ session }) => session)).size).toBe(1);
  await rehearsal.detach();
  const [worktree] = /(?<=^worktree ).*-main-2$/m.exec(git(rehearsal.repo, "worktree", "list", "--porcelain"));
  rmSync(worktree, { recursive: true });

  await rehearsal.attach();
  await rehearsal.finish();
  const status = await rehearsal.status();
  expectCompleted(status, "fail/pass", "pass/pass");
  assertNothingTwice(rehearsal);
  expect(fileOnBranch(rehearsal, status, "draft.txt")).toBe("draft\ndraft");
  expect(lastSeenBy(rehearsal, "worker").results[0]).toContain("a * b");
});

test("each single process can be killed, the session mends itself, and Claude's worker keeps its conversation and edits", async () => {
  const held = gate("worker", afterOneCommand);
  const rehearsal = rehearse(oneTicket([{ run: ["echo draft >> draft.txt", FIX] }]), { intercept: held.intercept });
  await rehearsal.begin();
  for (const victim of [
    /claude --model sonnet/,
    pane("job"),
    pane("observer"),
    pane("watchdog"),
    /claude --model opus/,
    pane("conductor"),
    pane("board"),
  ]) {
    await rehearsal.until("the worker", () => held.reached);
    const pid = await rehearsal.until(`${victim}`, () => pidOf(rehearsal, victim));
    held.reached = !/sonnet|job/.test(victim.source);
    signal(pid, "SIGKILL");
    await rehearsal.until(`a new ${victim}`, () => ![pid, undefined].includes(pidOf(rehearsal, victim)));
  }
  await rehearsal.until(
    "one of each",
    () => rehearsal.processes().filter((pid) => /\/claude --model/.test(commandOf(pid))).length === 2,
  );
  held.release();
  await rehearsal.finish();
  const status = await rehearsal.status();
  expectCompleted(status, "pass/pass");
  expect(status.watchdog.last_repair.what).toContain("conductor");
  expect(fileOnBranch(rehearsal, status, "draft.txt")).toBe("draft\ndraft\ndraft");
  expect(new Set(rehearsal.turns("worker").map(({ session }) => session)).size).toBe(1);
});

test("a conductor that ignores a wake is restarted, and one that is cleared or compacted goes on", async () => {
  const held = gate("worker");
  const deaf = (turn, role) =>
    role === "conductor" && rehearsal.events("wake.sent").length > 0 && !rehearsal.state().lastRepair
      ? { text: "No." }
      : held.intercept(turn, role);
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }]), {
    intercept: deaf,
    config: { watchdog_minutes: 0.15, conductor_turns: "every_wake" },
  });
  await rehearsal.begin();
  await rehearsal.until("the worker", () => held.reached);
  expect(rehearsal.events("watchdog.repaired")[0].what).toContain("did not answer a wake");
  await rehearsal.type("/compact");
  await rehearsal.until("the compaction", async () => (await rehearsal.screen()).includes("Compacted"));
  await rehearsal.type("/clear");
  await rehearsal.until("the clearing", async () => (await rehearsal.screen()).includes("SessionStart:clear"));
  held.release();
  await rehearsal.finish();
  expectCompleted(await rehearsal.status(), "pass/pass");
});

test("however the last client goes, nothing of the campaign is left, and a bystander is never touched", async () => {
  const held = gate("worker", afterOneCommand);
  const rehearsal = rehearse(oneTicket([{ run: ["setsid nohup sleep 4242 >/dev/null 2>&1 & true", FIX] }]), {
    intercept: held.intercept,
  });
  const other = rehearse(oneTicket([{ run: [FIX] }]), { repo: makeRepo(ADDER) });
  await other.attach();
  const lasting = [/claude --model/, ...["conductor", "board", "observer", "watchdog"].map(pane)];
  const bystanders = () => lasting.map((pattern) => pidOf(other, pattern));
  await other.until("every pane", async () => (await other.panes()).length === 4 && bystanders().every(Boolean));
  const before = bystanders();
  const clientPid = async () => Number(await rehearsal.tmux.run("list-clients", "-F", "#{client_pid}"));
  const ways = [
    () => rehearsal.client.write("\x02d"),
    async () => signal(await clientPid(), "SIGKILL"),
    () => rehearsal.client.destroy(),
    async () => signal(Number(await rehearsal.tmux.run("display-message", "-p", "#{pid}")), "SIGKILL"),
  ];
  for (const leave of ways) {
    held.reached = false;
    await rehearsal.begin();
    await rehearsal.until("the worker", () => held.reached);
    await rehearsal.type("!setsid nohup sleep 4243 >/dev/null 2>&1 &");
    await rehearsal.until("the operator's own daemon", () => pidOf(rehearsal, /^sleep 4243/));
    await leave();
    await rehearsal.gone();
    expect((await rehearsal.status()).session.live).toBe(false);
  }
  expect(bystanders()).toEqual(before);
  await other.giveGoal();
  expect((await other.status()).campaign.state).toBe("running");
});

test("two started at once share one session, one of them inside the operator's own tmux, and the work goes on while a person sees either", async () => {
  const held = gate("worker");
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }]), { intercept: held.intercept });
  rehearsal.write(".tmux.conf", "set -g base-index 1\nset -g pane-base-index 1\nset -g default-command false\n");
  const own = ["tmux", "-S", join(rehearsal.folder, "own")];
  onTestFinished(() => new Tmux(own[2]).tryRun("kill-server"));
  const nested = rehearsal.openTerminal(rehearsal.repo, [...own, "new-session", ...rehearsal.oms]);
  await rehearsal.attach();
  await rehearsal.until("two clients", async () => (await rehearsal.tmux.run("list-clients")).split("\n").length === 2);
  await rehearsal.giveGoal();
  rehearsal.client.write("\x02d");
  await rehearsal.until("the first to leave", () => rehearsal.client.exited, 25, true);
  rehearsal.client = nested;
  await rehearsal.until("the worker", () => held.reached);
  const roles = (await rehearsal.panes()).map(({ role }) => role).filter((role) => role !== "job");
  expect(roles.sort()).toEqual(["board", "conductor", "observer", "watchdog"]);
  expect(rehearsal.events("session.started").length).toBe(1);

  // Detaching the operator's own tmux ends every process of the campaign, and attaching to it again resumes.
  nested.write("\x02d");
  await rehearsal.gone();
  expect((await rehearsal.status()).session.live).toBe(false);
  held.release();
  rehearsal.openTerminal(rehearsal.repo, [...own, "attach"]);
  await rehearsal.until("the verdict", () => rehearsal.events("candidate.verified").length > 0);
  expect(rehearsal.events("session.started").length).toBe(2);
  await rehearsal.detach();
});

test("the journal survives git clean and corruption, and a deadline that passed while detached is offered again", async () => {
  const held = gate("worker");
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }], "short", { answers: ["yes"] }), { intercept: held.intercept });
  const runtime = join(rehearsal.repo, ".oms/runtime-v2");
  await rehearsal.begin();
  await rehearsal.until("the worker", () => held.reached);
  // Git gives up on a folder in which the running session writes a new file at that moment.
  await rehearsal.until("git clean", () => spawnSync("git", ["clean", "-fdxq"], { cwd: rehearsal.repo }).status === 0);
  expect((await rehearsal.status()).campaign.state).toBe("running");
  await rehearsal.detach();

  const events = rehearsal.state().seq;
  rehearsal.journal.close();
  writeFileSync(join(runtime, "journal.sqlite"), "torn ".repeat(2000));
  for (const suffix of ["-wal", "-shm"]) rmSync(join(runtime, `journal.sqlite${suffix}`), { force: true });
  writeFiles(runtime, { "journal/000001.json": "an older program's" });
  expect(await rehearsal.run(["status"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/is damaged[\s\S]*Run `oms`/),
  });
  expect(
    JSON.parse((await rehearsal.run(["doctor", "--json"])).stdout).checks.find(({ name }) => name === "journal").status,
  ).toBe("fail");

  // Two days later, as far as OMS's own processes can tell.
  rehearsal.write("later.cjs", "const now = Date.now; Date.now = () => now() + 48 * 3_600_000;");
  rehearsal.env.NODE_OPTIONS = `--require ${join(rehearsal.home, "later.cjs")}`;
  held.release();
  await rehearsal.attach();
  expect(rehearsal.client.output).toContain(`rebuilt with ${events} events. Nothing is lost.`);
  await rehearsal.finish();
  expectCompleted(await rehearsal.status(), "pass/pass");
  expect(rehearsal.events("question.asked").map(({ question }) => question.kind)).toEqual(["deadline"]);
  expect(readdirSync(runtime).filter((name) => /damaged-\d+$/.test(name))).toHaveLength(1);
  expect(readFileSync(join(runtime, "journal/000001.json"), "utf8")).toBe("an older program's");
});
