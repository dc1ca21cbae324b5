// The scripted models. Each reply follows from the request alone, so a conversation can be killed and resumed anywhere.
import { setTimeout as sleep } from "node:timers/promises";
import { parseJson, printable } from "../../../src/platform/text.ts";

const ROLES = {
  conductor: "# You are the OMS conductor",
  ruling: "# You are the OMS advisor, ruling",
  proposer: "# You are the OMS advisor, proposing",
  answerer: "# You are the OMS advisor, answering",
  advisor: "# You are the OMS advisor\n",
  worker: "# You are an OMS worker",
  grader: "# You are the OMS grader",
  reflection: "# You reflect on a failed OMS attempt",
};
const OPENING =
  /Begin\. Your assignment|You were interrupted|You stopped without|You gave no valid|The operator has reviewed/;
const oms = (name, input = {}) => ({ call: `mcp__oms__${name}`, input });

/** What is left of typed text whatever a terminal and a CLI do to its spaces and control codes. */
export const lettersOf = (text) => printable(text).replace(/[^\p{L}\p{N}]/gu, "");

export const roleOf = (turn) => Object.keys(ROLES).find((role) => turn.system.includes(ROLES[role]));

const isOpening = ({ role, text }) => role === "user" && OPENING.test(text);

export const messagesSinceOpening = ({ messages }) => messages.slice(Math.max(0, messages.findLastIndex(isOpening)));

/** Codex has it in the opening. Claude puts the files that the opening names before it, with line numbers. */
function assignmentIn(turn) {
  const opening = turn.messages.findLast(isOpening)?.text ?? "";
  const pages = [...opening.matchAll(/ ?@\S*(\/\w+\/page-\d+\.md)/g)].map(([, name]) => {
    const call = turn.messages.findIndex(({ text }) => text.includes(`${name}"}`));
    const [, lines = ""] = /Read tool:\n([\s\S]*)\n<\/system-reminder>/.exec(turn.messages[call + 1].text) ?? [];
    return lines.replace(/(^|\n)\d+\t/g, "$1");
  });
  return turn.engine === "claude" ? pages.join("") : (/^# Ticket [\s\S]*/m.exec(opening)?.[0] ?? "");
}

/**
 * What has happened since OMS last opened or resumed the conversation. For a worker, and for any role of Claude's, the first
 * of the `results` is the assignment.
 */
export function progressOf(turn) {
  const since = messagesSinceOpening(turn);
  const assignment = assignmentIn(turn);
  const [, key, number] = /^# Ticket (\S+), attempt (\d+)/m.exec(assignment) ?? [];
  const seen = since.filter(({ role }) => role === "tool");
  const ofCalls = seen.filter((result) => since[since.indexOf(result) - 1]?.call !== "mcp__oms__view_attachment");
  const given = turn.engine === "claude" || roleOf(turn) === "worker" ? [{ role: "user", text: assignment }] : [];
  return {
    assignment,
    key,
    number: Number(number),
    results: [...given, ...ofCalls],
    images: seen.length - ofCalls.length,
  };
}

function unseenImage({ assignment, images }) {
  const [, number] = [...assignment.matchAll(/call view_attachment with number (\d+)/g)][images] ?? [];
  return number ? oms("view_attachment", { number: Number(number) }) : null;
}

export function scriptedModels(script, operator) {
  return async (turn) => {
    const role = roleOf(turn);
    if (!role) throw new Error(`A request came from no known role: ${turn.system.slice(-300)}`);
    if (role === "conductor") return conduct(turn, operator);
    const progress = progressOf(turn);
    if (!progress.key) throw new Error(`The ${role} got no assignment: ${JSON.stringify(turn.messages).slice(-3000)}`);
    const ticket = script.others[progress.key] ?? script.tickets.find(({ key }) => key === progress.key);
    // An answer to a blocked worker moves the script on, although it costs no attempt.
    const answered = progress.assignment.match(/^Answered: /gm)?.length ?? 0;
    const attempts =
      ticket?.attempts ??
      (progress.key === "whole-goal" ? [{ run: [], grade: "pass" }] : (script.tickets[0]?.attempts ?? []));
    const attempt = attempts[Math.min(progress.number - 1 + answered, attempts.length - 1)];
    if (role === "worker") return unseenImage(progress) ?? work(turn, progress, attempt);
    const image = unseenImage(progress);
    if (image) return image;
    const hasTried = progress.results.some(({ text }) => text.includes("Tries left"));
    if (role === "proposer" && script.plan && !hasTried) return oms("try_plan", script.plan);
    const answer = answers[role]({ script, ticket, attempt, ...progress });
    return turn.engine === "codex" ? { text: JSON.stringify(answer) } : oms("submit_answer", answer);
  };
}

function conduct({ messages }, operator) {
  const fresh = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const isFromOms = ({ role, text }) => role === "tool" || /OMS (event|update): /.test(text);
  const typed =
    operator.pending && fresh.some((one) => !isFromOms(one) && lettersOf(one.text).includes(operator.pending.mark));
  if (typed) return operator.pending.reply;
  const result = fresh.findLast(({ role }) => role === "tool");
  const news = fresh.map(({ text }) => /OMS event: news (.*)/.exec(text)?.[1]).findLast(Boolean);
  if (news?.includes("call read_status") && !parseJson(news)) return oms("read_status");
  const status = parseJson(news ?? result?.text.split("\n")[0] ?? "");
  const woken = fresh.some(({ text }) => text.includes("OMS event: wake"));
  if (woken || status?.boundary === "step_limit") return oms("advance_campaign");
  return { text: status ? narrate(status) : (result?.text ?? "Ready.") };
}

function narrate({ goal_before, accepted = [], attached = [], state, tickets = [], questions = [], ...rest }) {
  const stages = tickets.map(({ key, stage, attempt }) => `${key}: ${stage}${attempt ? `, attempt ${attempt}` : ""}`);
  const asks = questions.map(({ quoted_text }) => quoted_text ?? "Press F2, and answer OMS's question below.");
  return [
    goal_before && narrate(goal_before),
    ...accepted,
    ...attached,
    ...(rest.quoted_pull_requests ?? []),
    state && `(scripted) ${state}. ${stages.join("; ")}`,
    ...asks,
    rest.quoted_answer,
    ...(rest.quoted_noticed ?? []).map(({ id, text }) => `Noticed ${id}: ${text}`),
    rest.reason,
    rest.review,
  ]
    .filter(Boolean)
    .join("\n");
}

async function work(
  { engine },
  { results, assignment },
  { run = [], request_unseal = [], calls = [], report = "done", think_ms = 0, commit, noticed, preview, summary: said },
) {
  const shell = (command) =>
    engine === "claude"
      ? { call: "Bash", input: { command, timeout: 600_000 } }
      : { call: "exec_command", input: { cmd: command } };
  const summary = said ?? (report === "done" ? "A scripted change." : "The script says that I am blocked. What now?");
  const answers = assignment.match(/^### Note \d+$/gm)?.map((_, index) => `A scripted answer to note ${index + 1}.`);
  const steps = [
    ...(request_unseal.length > 0
      ? [oms("request_unseal", { paths: request_unseal, reason: "The script asks." })]
      : []),
    ...run.map(shell),
    ...calls,
    ...(report === "silent" ? [] : [oms("report", { status: report, summary, commit, answers, noticed, preview })]),
  ];
  // The first result is the assignment.
  const step = results.length - 1;
  if (step === 0) await sleep(think_ms);
  return steps[step] ?? { text: "That is all." };
}

const brief = ({ key, lane = "short", after = [], unseal = [], proof, criteria = ["The goal is met."] }, title) => ({
  key,
  title,
  lane,
  after,
  approach: "Follow the script.",
  criteria,
  proof: { required: proof === "required", reason: "The script says so." },
  unseal: unseal.map((path) => ({ path, reason: "The script unseals it." })),
});

/** The numbers of the list that follows `heading` in an assignment. */
function numbersUnder(heading, assignment) {
  const blocks = assignment.replace(/\n\n\[Page \d+ of .*\n?/g, "").matchAll(/^(.*)\n+(`{3,})\n([\s\S]*?)\n\2$/gm);
  const list = [...blocks].find(([, title]) => title.startsWith(heading))?.[3] ?? "";
  return [...list.matchAll(/^(\d+)\. /gm)].map(([, number]) => Number(number));
}

/** How the scripted advisor keeps to each convention that an assignment can name. */
const PREFIXES = { '"type: what"': "fix: ", '"area: what"': "all: ", '"[area] what"': "[all] " };

const answers = {
  answerer: ({ script }) => ({ answer: { text: script.answer, ...script.support }, noticed: script.noticed }),
  advisor({ script, ticket, attempt, key, assignment }) {
    if (script.answer !== null && assignment.includes("You may end this goal with an `answer`"))
      return {
        ...{ change: { title: "Answer", branch: "answer" }, tickets: [], unrelated_failures: [] },
        ...answers.answerer({ script }),
      };
    if (script.questions.length > 0 && assignment.includes("You may put `questions`"))
      return {
        change: { title: "Ask", branch: "ask" },
        tickets: [],
        questions: script.questions,
        unrelated_failures: [],
      };
    const prefix = Object.entries(PREFIXES).find(([shape]) => assignment.includes(shape))?.[1] ?? "";
    const title = script.change?.title ?? prefix + (script.goal.split("\n")[0].slice(0, 60).trim() || "Do it");
    const words = script.goal
      .slice(0, 40)
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? ["change"];
    const tickets = assignment.includes("You may split this goal")
      ? script.tickets.map((one) => brief(one, script.tickets.length > 1 ? `${prefix}Do ${one.key}` : title))
      : [brief({ ...(ticket ?? script.tickets[0]), key, after: [] }, title)];
    return {
      change: script.change ?? { title, branch: words.slice(0, 5).join("-") },
      tickets: tickets.map((one) => ({ ...one, ...attempt?.words?.advisor })),
      unrelated_failures: script.unrelated,
      noticed: script.noticed,
    };
  },
  proposer: ({ script: { plan, unrelated } }) => ({
    plan,
    explanation: "The script says so.",
    unrelated_failures: unrelated,
  }),
  ruling({ assignment }) {
    const { paths } = JSON.parse(/## The worker's request\s+`+\n([\s\S]*?)\n`+/.exec(assignment)[1]);
    return { unseal: paths.map((path) => ({ path, reason: "The worker asked." })), explanation: "Agreed." };
  },
  grader: ({ attempt: { grade, lessons, words }, assignment }) => ({
    verdict: grade,
    summary: `The script says ${grade}.`,
    findings: grade === "fail" ? ["A scripted finding."] : [],
    criteria: numbersUnder("## Acceptance criteria", assignment).map((number) => ({
      number,
      ruling: grade === "pass" ? "met" : "not_met",
      evidence: "The script says so.",
    })),
    marks: numbersUnder("Marked lines", assignment).map((number) => ({
      numbers: [number],
      ruling: "doubtful",
      reason: "The script does not judge.",
      ...words?.mark,
    })),
    tried: [],
    caveats: [],
    lessons,
    ...words?.grader,
  }),
  reflection: ({ number, attempt }) => ({
    reflection: `A scripted reflection on attempt ${number}.`,
    ...attempt?.words?.reflection,
  }),
};
