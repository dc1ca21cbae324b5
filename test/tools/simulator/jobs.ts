// What a simulated job does once its pane is activated. Each function gives the facts that it posts, in order.
import { mayAnswer } from "../../../src/campaign/goal/answer.ts";
import { integrationHead, ticketOf } from "../../../src/campaign/state.ts";
import { lastAttempt } from "../../../src/campaign/ticket/state.ts";

export const PLAN = {
  setup: null,
  checks: [{ name: "test", run: "t", timeoutSeconds: 1 }],
  protected: [],
  format: null,
  env: {},
  copy: [],
  forwardPorts: [],
  knownFailures: [],
  maxParallel: 3,
};

export const verification = (commit, verdict) => ({
  ...{
    commit,
    verdict,
    tree: commit,
    planDigest: "",
    checks: [],
    excerpt: "",
    sealedChanges: [],
    notes: [],
  },
  problems: verdict === "pass" ? [] : ["It failed."],
  approval: verdict === "needs_approval" ? { id: commit, diff: "" } : null,
  flaky: verdict === "flaky" ? [commit] : [],
  ...(verdict === "uncovered" && { uncovered: { id: commit, paths: ["a.go"] } }),
});

const PROOF = { level: "unproven", redGreen: [], unnoticed: [], flags: [], untried: [], triedLines: 3, durationMs: 1 };
const RED_GREEN = ["test: it works"];
/** How each kind of pass differs from one whose tests are counted and show nothing. */
const PROOFS = {
  proven: { proof: { level: "proven", redGreen: RED_GREEN } },
  partial: {
    proof: {
      ...{ level: "partial", redGreen: RED_GREEN },
      flags: [{ kind: "suppression", path: "a.js", line: 1, text: "A linter is silenced." }],
      unnoticed: [{ path: "a.js", line: 3, tried: "The tests still pass without it." }],
      untried: [{ path: "b.sh", lines: [], reason: "Not tried." }],
    },
  },
  unproven: {},
  not_needed: { proof: { level: "not_needed" } },
  undecided: { proof: { undecided: "Too little could be mutated to tell." } },
  "no-census": { counts: null },
  "accepted-uncovered": { uncovered: { id: "accepted", paths: ["a.go"] } },
};

/** A pass with a proof of that kind. */
export function proved(commit, kind) {
  const { proof, counts = { passed: 1, failed: 0, skipped: 0 }, ...rest } = PROOFS[kind];
  const checks = [{ name: "test", run: "sealed", ok: true, exit: 0, durationMs: 1, counts, log: "" }];
  return { ...verification(commit, "pass"), checks, proof: { ...PROOF, ...proof }, ...rest };
}

export const need = (kind, name) => ({
  ...{ kind, name, confirmed: kind === "file", sensitive: false },
  setting: kind === "file" ? { key: "copy", values: [name] } : null,
});

export const wish = (name) => ({ id: name, what: `the variable ${name}`, givenTo: "the checks" });

export const proposal = (run) => ({
  setup: "install",
  checks: [{ ...PLAN.checks[0], run }],
  results: [
    {
      name: "test",
      run: "base",
      ok: false,
      exit: 1,
      durationMs: 1,
      counts: { passed: 3, failed: 1, skipped: 0 },
      log: "",
    },
  ],
  unrelated: ["test: old"],
  settingsFile: ".oms/offered/1.json",
});

export const answered = (commit) => ({
  type: "answer.given",
  answer: { text: "It is in a.js.", commit, places: [], commands: [] },
});

const jobs = {
  answer: (_, { campaign }) => [answered(campaign.base)],

  propose: (sim) => [
    {
      type: "checks.proposed",
      proposal: sim.random.chance(0.7) ? proposal(`t${++sim.serial}`) : null,
      explanation: "So.",
    },
  ],

  baseline(sim, { ticket }) {
    if (sim.faulty(0.05)) return [{ type: "job.wished", wishes: [wish("TOKEN")] }];
    const failures = sim.random.chance(0.2) ? ["test: old"] : [];
    const cannotStart = sim.faulty(0.05) ? "No runner." : null;
    const needs =
      !cannotStart && sim.faulty(0.15) ? [need(sim.random.pick(["file", "network"]), sim.random.pick(["a", "b"]))] : [];
    return [
      {
        type: "baseline.recorded",
        baseline: { commit: ticket.base ?? sim.newCommit(), checks: [], failures, excerpt: "", cannotStart, needs },
      },
    ];
  },

  advice({ random, parts, answers }, { campaign, ticket }) {
    if (answers && mayAnswer(campaign, ticket) && random.chance(0.4)) return [answered(campaign.base)];
    const plansGoal = ticket.kind === "goal" && !ticket.brief && !ticket.pull && !campaign.revision;
    if (plansGoal && !campaign.advisorHasAsked && random.chance(0.1)) {
      const questions = [{ question: "Which?", default: "This." }];
      return [{ type: "advice.given", advice: { tickets: [], unrelated_failures: [], questions } }];
    }
    const count = !plansGoal ? 1 : ticket.phase.before ? random.pick([1, 2]) : parts;
    const keys = Array.from({ length: count }, (_, index) => `t${index}`);
    const tickets = keys.map((key, index) => ({
      ...{ key, title: key, approach: "So.", criteria: [`Works, ${random.below(1000)}.`], unseal: [] },
      proof: { required: random.chance(0.7), reason: "So." },
      lane: random.pick(["short", "long"]),
      after: keys.slice(0, index).filter(() => random.chance(0.4)),
    }));
    return [{ type: "advice.given", advice: { tickets, unrelated_failures: random.chance(0.5) ? ["test: old"] : [] } }];
  },

  work(sim, { ticket }) {
    if (ticket.phase.name === "ruling") return [{ type: "job.active", action: "Waiting", tokens: null }];
    if (sim.faulty(0.1)) return [{ type: "unseal.requested", request: { paths: ["a.test"], reason: "Why." } }];
    if (sim.faulty(0.05)) return [{ type: "job.interrupted", cause: "blocked", message: "What now?" }];
    const answers = ticket.reviewNotes?.map(() => "Done.");
    // A retry that gives no preview inherits the last one.
    const preview = ticket.attempts.length % 2 === 1 ? { start: "serve", screenshot: "shoot" } : undefined;
    return [{ type: "worker.reported", summary: "Done.", files: sim.newCommit(), answers, preview }];
  },

  ruling: () => [
    {
      type: "unseal.ruled",
      ruling: { unseal: ["a.test", "unasked.test"].map((path) => ({ path, reason: "Yes." })), explanation: "Yes." },
    },
  ],

  verify(sim, { campaign, ticket }) {
    const attempt = lastAttempt(ticket);
    if (!attempt.commit && attempt.followUp && ticket.pull && sim.random.chance(0.3))
      return [{ type: "follow_up.answered" }];
    if (!attempt.commit && campaign.revision?.result && sim.faulty(0.3))
      return [{ type: "candidate.committed", commit: attempt.startPoint.parents[0] }];
    if (!attempt.commit)
      return [sim.faulty(0.05) ? { type: "candidate.empty" } : { type: "candidate.committed", commit: attempt.files }];
    const verdict = sim.faulty(0.1)
      ? sim.random.pick(["flaky", "needs_approval", "uncovered"])
      : sim.random.chance(sim.skill)
        ? "pass"
        : "fail";
    sim.truth.checked.set(attempt.commit, verdict === "pass");
    const kind = sim.faulty(0.4) ? sim.random.pick(Object.keys(PROOFS)) : "proven";
    const hasProof = verdict === "pass" && campaign.plan.proof !== "off";
    const result = hasProof ? proved(attempt.commit, kind) : verification(attempt.commit, verdict);
    const screenshots = attempt.preview?.screenshot && verdict !== "fail" ? screenshotsOf(attempt.commit) : undefined;
    return [{ type: "candidate.verified", verification: result, screenshots }];
  },

  grade(sim, { ticket }) {
    const verdict = sim.random.chance(sim.skill) ? "pass" : "fail";
    sim.truth.graded.set(lastAttempt(ticket).commit, verdict === "pass");
    return [{ type: "grade.given", grade: { verdict, summary: "So.", findings: [] } }];
  },

  reflect: () => [{ type: "reflection.given", reflection: "Hm." }],

  integrate(sim, { campaign }) {
    const head = integrationHead(campaign);
    const commit = sim.newCommit(head);
    if (sim.faulty(0.1))
      return [
        { type: "candidate.verified", verification: verification(commit, sim.random.pick(["flaky", "uncovered"])) },
      ];
    if (!sim.random.chance(sim.skill)) return [followUp(head, commit, [])];
    sim.truth.checked.set(commit, true);
    return [{ type: "candidate.integrated", commit }];
  },

  deliver(sim, { campaign, ticket }) {
    const { commit } = lastAttempt(ticket);
    const pushes = campaign.push === "allowed";
    if (pushes && ticket.pull && sim.faulty(0.1))
      return [followUp(sim.newCommit(ticket.pull.pushed), sim.newCommit(), [])];
    if (pushes) sim.checker.onPush(commit);
    if (pushes && campaign.tickets.every(({ kind }) => kind !== "part") && sim.faulty(0.1))
      return [{ ...followUp(lastAttempt(ticket).startPoint.base, commit, []), refused: true }];
    const { number, url } = ticket.pull ?? { number: ++sim.serial, url: `pull/${sim.serial}` };
    return [{ type: "candidate.delivered", commit, pull: pushes ? { number, url } : null }];
  },

  refresh: (_, { ticket }) => [
    followUp(
      ticket.pull.pushed,
      ticket.pull.pushed,
      ticket.pull.feedback.map(({ text }) => text),
    ),
  ],
};

/** The image is named for its commit, so that an invariant can tell which candidate it shows. */
const screenshotsOf = (commit) => ({
  before: { images: [], problem: "The command saved no image." },
  after: { images: [{ name: commit, mediaType: "image/png", digest: "d".repeat(64) }], problem: null },
});

const followUp = (base, start, covers) => ({
  type: "follow_up.prepared",
  ground: { base, parents: [base], start },
  feedback: "Again.",
  covers,
});

export function stepJob(sim, campaign, job) {
  const ticket = ticketOf(campaign, job.ticket);
  if (job.engine && !job.session) return [{ type: "job.conversing", session: job.id }];
  if (job.engine && sim.random.chance(0.2))
    return [{ type: "job.active", action: "Bash", tokens: { input: job.tokens.input + 100, output: 0 } }];
  if (job.engine && sim.faulty(0.03)) return [{ type: "job.noticed", noticed: [`Fault ${sim.random.below(4)}.`] }];
  if (job.engine && sim.faulty(0.02)) return [{ type: "job.held", screen: "A dialog" }];
  if (!sim.faulty(0.12)) return jobs[job.kind](sim, { campaign, ticket });
  const picked = sim.random.pick(
    job.engine ? ["quota", "outage", "outage", "login", "silent", "silent"] : ["fault", "refused"],
  );
  const cause = picked === "login" && job.engine === "codex" && job.kind === "grade" ? "missing" : picked;
  // A weekly limit outlasts the campaign.
  const hours = cause === "quota" && job.engine === "codex" && sim.random.chance(0.2) ? 71 : 1;
  const parked =
    cause === "quota"
      ? [{ type: "engine.parked", engine: job.engine, until: sim.clock + hours * 3_600_000, message: "Spent." }]
      : [];
  const saved = cause === "silent" && job.kind === "work" ? [{ type: "work.saved", files: sim.newCommit() }] : [];
  return [...parked, ...saved, { type: "job.interrupted", cause, message: "Trouble." }];
}
