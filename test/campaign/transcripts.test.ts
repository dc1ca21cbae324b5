// Each file in testdata/ is a story: a command after ">", then the steps that the rules take and where they stop.
// To add one, write its commands and run `npx vitest run test/campaign -u`. Then read what it wrote.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { mayAnswer } from "../../src/campaign/goal/answer.ts";
import { QUESTIONS } from "../../src/campaign/question/kinds.ts";
import { freshKey } from "../../src/campaign/state.ts";
import { caveatsOf } from "../../src/campaign/ticket/caveats.ts";
import { viewPulls } from "../../src/status/view.ts";
import { answered, need, proposal, proved, verification, wish } from "../tools/simulator/jobs.ts";
import { revisionOrder } from "../tools/simulator/revisions.ts";
import { BASE, brief, Scenario } from "./scenario.ts";

const FOLDER = join(import.meta.dirname, "testdata");
const DIGEST = "d".repeat(64);
const QUIET = ["job.bound", "job.activated", "ticket.tidied"];

/** A command's first word picks one of these. `KEY:` before it picks the ticket, where several run. */
function commandsOf(story, ticket) {
  const from = (kind, fact) => story.from(kind, fact, ticket);
  const current = () => story.campaign.tickets.find(({ key }) => key === (ticket ?? story.campaign.tickets[0].key));
  const order = (fields) => story.order({ ticket: current().key, words: "So.", ...fields });
  const followUp = (kind, base, more) =>
    from(kind, {
      type: "follow_up.prepared",
      ground: { base, parents: [base], start: story.newCommit() },
      feedback: "Bring it up to date.",
      covers: [DIGEST],
      ...more,
    });
  const commands = {
    goal: (...options) => story.accept(Object.fromEntries(options.map(option))),
    /** `baseline lacks KIND NAME` is a base that fails for want of something. */
    baseline: (result, kind, name) =>
      from("baseline", {
        type: "baseline.recorded",
        baseline: {
          ...{ commit: BASE, checks: [], excerpt: "" },
          failures: result === "fails" ? ["test: old"] : [],
          cannotStart: result === "cannot-start" ? "No runner." : null,
          ...(result === "lacks" && { needs: [need(kind, name)], settingsFile: ".oms/offered/1.json" }),
        },
      }),
    /** `b<a` is a ticket b that comes after a. A final `!` makes it a change of behaviour. `long` is for Codex. */
    advise: (...keys) => {
      const tickets = keys.map((text) => {
        const [key, ...after] = text.replace(/!$/, "").split("<");
        return {
          ...brief(key, key.startsWith("long") ? "long" : "short", after),
          ...(text.endsWith("!") && { proof: { required: true, reason: "A fix." } }),
        };
      });
      return from("advice", { type: "advice.given", advice: { tickets, unrelated_failures: ["test: old"] } });
    },
    inquire: () =>
      from("advice", {
        type: "advice.given",
        advice: { tickets: [], unrelated_failures: [], questions: [{ question: "Round up?", default: "Down." }] },
      }),
    /** The advisor's answer to the goal, from a job of that kind. It is refused where the job's schema would be. */
    conclude(kind) {
      if (kind === "advice" && !mayAnswer(story.campaign, current()))
        return story.moves.push({ type: "refused:", reason: "the advisor may not answer" });
      return from(kind, answered(BASE));
    },
    notice: (kind, ...words) => from(kind, { type: "job.noticed", noticed: [words.join(" ")] }),
    revise: (...texts) =>
      story.order(
        revisionOrder(
          `r${story.journal.state().seq}`,
          "oms/c",
          texts.map((text) => ({ place: null, text })),
        ),
      ),
    converse: (session) => from("work", { type: "job.conversing", session }),
    /** The conversation that the running worker has, and the commits that its attempt is grounded on. */
    ground() {
      const { session } = story.campaign.jobs.find(({ kind }) => kind === "work");
      const { base, parents } = current().attempts.at(-1).startPoint;
      const reason = `${session ?? "a new conversation"}, judged from ${short(base)}, on top of ${parents.map(short)}`;
      story.moves.push({ type: "worker:", reason });
    },
    /** The branch itself as the candidate, after a worker that only answered. */
    keep: () => from("verify", { type: "candidate.committed", commit: current().head }),
    guide: () => order({ type: "ticket.guided", words: "In the parser." }),
    replan: () => order({ type: "ticket.replanned", words: "Change it.", files: story.newCommit() }),
    resume: (number) => commands.queue("again", "head", Number(number)),
    queue: (id, startFrom = "head", resumesPull = undefined) =>
      story.order({
        ...{ type: "goal.queued", id, goal: id, words: id, startFrom, resumesPull },
        ...{ label: null, pullRequest: false, approvePlan: false },
      }),
    start: (id) => story.order({ type: "goal.released", id, words: "Start it." }),
    cancel: (id) => story.order({ type: "goal.cancelled", id, words: "Forget it." }),
    stop: () => story.order({ type: "campaign.stopped", words: "Stop." }),
    /** With no command, the advisor proposes nothing. */
    propose: (...run) =>
      from("propose", {
        type: "checks.proposed",
        proposal: run.length > 0 ? proposal(run.join(" ")) : null,
        explanation: "So.",
      }),
    wish: (kind, name) => from(kind, { type: "job.wished", wishes: [wish(name)] }),
    dispute: () => story.order({ type: "checks.disputed", words: "Run make check." }),
    report: () => from("work", { type: "worker.reported", summary: "Done.", files: story.newCommit() }),
    async verify(verdict, result = verification) {
      if (verdict === "empty") return from("verify", { type: "candidate.empty" });
      if (verdict === "unchanged") return from("verify", { type: "follow_up.answered" });
      const { commit, files } = current().attempts.at(-1);
      if (!commit) await from("verify", { type: "candidate.committed", commit: files });
      return from("verify", { type: "candidate.verified", verification: result(commit ?? files, verdict) });
    },
    /** A pass, with one of the simulator's kinds of proof. */
    prove: (kind) => commands.verify(kind, proved),
    grade: (verdict) => from("grade", { type: "grade.given", grade: { verdict, summary: "So.", findings: [] } }),
    reflect: () => from("reflect", { type: "reflection.given", reflection: "Hm." }),
    /** A whole attempt that passes. */
    async pass() {
      await commands.report();
      await commands.verify("pass");
      await commands.grade("pass");
    },
    interrupt: (kind, cause, message = "Trouble.") => from(kind, { type: "job.interrupted", cause, message }),
    retire: (kind, configured, ...offered) =>
      from(kind, { type: "job.interrupted", cause: "refused", message: "Gone.", models: { configured, offered } }),
    spend: (kind, input) =>
      from(kind, { type: "job.active", action: "So.", tokens: { input: Number(input), output: 0 } }),
    retry: () => story.order({ type: "engines.unparked", words: "Retry now." }),
    unseal: (...paths) => from("work", { type: "unseal.requested", request: { paths, reason: "It is wrong." } }),
    rule: (...paths) =>
      from("ruling", {
        type: "unseal.ruled",
        ruling: { unseal: paths.map((path) => ({ path, reason: "Agreed." })), explanation: "So." },
      }),
    integrate(result) {
      if (result === "conflict") return followUp("integrate", story.campaign.tickets[0].head);
      const commit = story.newCommit();
      if (result === "pass") return from("integrate", { type: "candidate.integrated", commit });
      return from("integrate", { type: "candidate.verified", verification: verification(commit, result) });
    },
    deliver(result) {
      if (result === "refused") return followUp("deliver", BASE, { refused: true });
      if (result === "overtaken") return followUp("deliver", story.newCommit());
      const { commit } = current().attempts.at(-1);
      return from("deliver", { type: "candidate.delivered", commit, pull: { number: 1, url: "pull/1" } });
    },
    feedback: (kind, title) =>
      story.fact({ type: "pull.feedback", ticket: current().key, kind, text: DIGEST, title, subject: title }),
    refresh() {
      const { pushed, feedback } = current().pull;
      const notes = feedback.flatMap(({ kind, title }) =>
        kind === "review" && title ? [{ place: null, text: title }] : [],
      );
      return followUp("refresh", pushed, { notes });
    },
    /** A poll of the pull request after its campaign, with the titles of the feedback that waits. */
    see(state, ...titles) {
      const waiting = titles.map((title) => ({ subject: title, title }));
      const sight = { state, waiting, ci: null, approvers: [], trouble: null };
      return story.fact({ type: "pull.seen", url: "pull/1", sight });
    },
    caveats: () =>
      story.moves.push(...caveatsOf(story.campaign, current()).map((reason) => ({ type: "caveat:", reason }))),
    pull: (checks, merged) =>
      story.fact({
        ...{ type: "pull.changed", ticket: current().key, head: current().pull.pushed, checks },
        ci: { summary: "1 passed", isClean: true },
        ...(merged && { merged: merged === "merged" }),
      }),
    admit: (number) =>
      story.fact({
        ...{ type: "issue.admitted", key: `issue-${number}`, title: "An issue" },
        issue: { number: Number(number), url: "", body: DIGEST, labelEvent: 1, branch: `oms/c-issue-${number}` },
      }),
    poll: () => story.fact({ type: "queue.polled", result: "empty", notes: [], needsHuman: false }),
    comment: () => story.fact({ type: "issue.notified", ticket: current().key }),
    answer: (...words) => story.answer(!["no", "retry"].includes(words[0]), words.join(" ")),
    drop: () => order({ type: "ticket.dropped" }),
    revive: () => order({ type: "ticket.revived", key: freshKey(story.campaign, current().key), edits: null }),
    park: (engine, seconds) =>
      story.fact({ type: "engine.parked", engine, until: story.now + seconds * 1000, message: "Spent." }),
    engines: () =>
      story.moves.push(...story.campaign.jobs.map(({ kind, engine, status }) => ({ type: status, kind, engine }))),
    extend: (hours) => story.order({ type: "deadline.extended", byMs: hours * 3_600_000, words: "Take longer." }),
    restart(afterSeconds = 0, claudeOnly = undefined) {
      story.now += afterSeconds * 1000;
      return story.fact({ type: "session.started", claudeOnly: Boolean(claudeOnly) });
    },
    wait(seconds) {
      story.now += seconds * 1000;
      return story.advance();
    },
  };
  return commands;
}

function option(text) {
  const [name, value = true] = text.split("=");
  return [name, value];
}

const short = (commit) => commit.slice(0, 7);

function describe({ type, ticket, question, ...event }) {
  if (question) {
    const lines = [`${type} ${question.kind}${QUESTIONS[question.kind].consent ? ", needs consent" : ""}`];
    return [...lines, ...question.text.split("\n").map((line) => `  | ${line}`.trimEnd())];
  }
  const { goal, kind, engine, followUp, ground, commit, outcome, ending, reason, plan } = event;
  const details = [
    ticket,
    type === "campaign.accepted" && event.id !== "c" && goal,
    kind,
    engine,
    followUp && "follow-up",
    ground && `from ${short(ground.start)}`,
  ];
  const checks = plan?.checks.map(({ run }) => run).join(", ");
  return [[type, ...details, commit && short(commit), outcome, ending, reason, checks].filter(Boolean).join(" ")];
}

function standing({ key, phase, attempts, unsealed, notes, reviewNotes = [] }) {
  const details = [
    attempts.length > 0 && `attempt ${attempts.length}`,
    ...unsealed.map(({ path }) => `${path} unsealed`),
    ...reviewNotes.map(({ text }) => `must answer ${text}`),
    ...notes.map((note) => `told ${JSON.stringify(note)}`),
  ].filter(Boolean);
  return `${key} ${phase.name}${details.length > 0 ? ` (${details.join(", ")})` : ""}`;
}

async function play(story, line) {
  const words = line.split(" ");
  const ticket = words[0].endsWith(":") ? words.shift().slice(0, -1) : undefined;
  await commandsOf(story, ticket)[words[0]](...words.slice(1));
}

test.each(readdirSync(FOLDER))("%s", async (name) => {
  const path = join(FOLDER, name);
  const story = new Scenario();
  const output = [];
  for (const line of readFileSync(path, "utf8").split("\n")) {
    if (line.startsWith("#")) output.push(line);
    if (!line.startsWith("> ")) continue;
    story.moves = [];
    for (const command of line.slice(2).split("; ")) await play(story, command);
    const steps = story.moves.filter(({ type }) => !QUIET.includes(type)).flatMap(describe);
    const { waived, knownFlakes, campaign, waiting } = story.journal.state();
    const allowed = [...waived, ...knownFlakes, ...campaign.approved].map(
      (id) => `allowed: ${id.replace(/(?<=^c\d{8})\d+/, "")}`,
    );
    if (campaign.answer) allowed.push(`answer: ${campaign.answer.text}`);
    allowed.push(...campaign.noticed.map((fault) => `noticed: ${fault}`));
    const { checks, copy } = campaign.plan;
    if (campaign.corrections.settingsFile) allowed.push(`checks: ${[checks[0].run, ...copy].join(" with ")}`);
    allowed.push(...waiting.map(({ request, held }) => `${request.id} ${held ? "held" : "waits"}`));
    allowed.push(...viewPulls(story.journal.state()).flatMap(({ is_news, summary }) => (is_news ? [summary] : [])));
    const end = [story.boundary, ...campaign.tickets.map(standing), ...allowed].join("; ");
    output.push(line, ...[...steps, `= ${end}`].map((text) => `  ${text}`), "");
  }
  await expect(output.join("\n")).toMatchFileSnapshot(path);
});
