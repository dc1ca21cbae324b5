// What is true on the loopback GitHub, and the things that people do there.
import { randomBytes } from "node:crypto";

export const OPERATOR = "operator";

export const closedBy = (body) => [...body.matchAll(/\b(?:closes|fixes) #(\d+)/gi)].map(([, number]) => Number(number));

export function createWorld(repository, defaultBranch) {
  let lastId = 1000;
  let skewMs = 0;
  const nowMs = () => Date.now() + skewMs;
  /** Each act takes a second of GitHub's clock, so that the order of a test's steps shows in whole-second times. */
  const tick = () => {
    skewMs += 1000;
    return new Date(nowMs() - 1000).toISOString().replace(/\.\d+/, "");
  };
  const users = new Map();
  /** Pull requests are issues too, with a `pull`. */
  const issues = new Map();
  const checks = [];
  const statuses = [];
  const workflowRuns = [];
  let lastNumber = 0;

  function touch(number, change) {
    const issue = issues.get(number);
    issue.updatedAt = tick();
    return change(issue, issue.updatedAt);
  }

  function record(number, event, by, change, details = {}) {
    touch(number, (issue, at) => {
      Object.assign(issue, change);
      issue.events.push({ id: ++lastId, event, by, at, ...details });
    });
  }

  const world = {
    users,
    issues,
    checks,
    statuses,
    workflowRuns,
    /** Rules of rulesets, as `{ on, type, parameters, bypass }`. `on` matches branch names. */
    rules: [],
    /** The checks that classic branch protection requires, by branch. */
    protection: {},
    /** What the tokens may not do, whatever their users' roles, such as "checks=read" or "contents=write". */
    withheld: new Set(),
    defaultBranch,
    nowMs,
    settings: { drafts: true, dependencies: true, closesIssues: true },
    advanceClock(ms) {
      skewMs += ms;
    },

    /** `role` is admin, maintain, write, triage, read or none. Returns the user's token. */
    addUser(login, role = "write") {
      const token = users.get(login)?.token ?? `loopback-${randomBytes(12).toString("hex")}`;
      users.set(login, { login, role, token });
      return token;
    },
    /** Returns the user's next token. */
    revokeToken(login = OPERATOR) {
      const { role } = users.get(login);
      users.delete(login);
      return world.addUser(login, role);
    },

    addIssue({ title = "An issue", body = "", by = OPERATOR, labels = [], labelledBy = OPERATOR } = {}) {
      const number = ++lastNumber;
      const at = tick();
      const lists = { labels: [], events: [], edits: [], comments: [], blockers: [] };
      issues.set(number, { number, title, body, by, state: "open", createdAt: at, updatedAt: at, ...lists });
      for (const name of labels) world.label(number, name, labelledBy);
      return number;
    },
    label(number, name, by = OPERATOR) {
      record(number, "labeled", by, { labels: [...issues.get(number).labels, name] }, { label: { name } });
    },
    unlabel(number, name, by = OPERATOR) {
      const labels = issues.get(number).labels.filter((other) => other !== name);
      record(number, "unlabeled", by, { labels }, { label: { name } });
    },
    /** As on GitHub, a new title is an event, and a new body is not. */
    edit(number, { title, body }, by = OPERATOR) {
      if (title) record(number, "renamed", by, { title }, { rename: { from: issues.get(number).title, to: title } });
      if (body) touch(number, (issue, at) => Object.assign(issue, { body, edits: [{ by, at }, ...issue.edits] }));
    },
    close: (number, by = OPERATOR) => record(number, "closed", by, { state: "closed" }),
    reopen: (number, by = OPERATOR) => record(number, "reopened", by, { state: "open" }),
    deleteIssue: (number) => issues.delete(number),
    block: (number, blocker) => issues.get(number).blockers.push(blocker),

    comment(number, body, by = OPERATOR) {
      return touch(number, ({ comments }, at) => {
        comments.push({ id: ++lastId, number, body, by, createdAt: at, updatedAt: at });
        return comments.at(-1);
      });
    },
    editComment: (comment, body) => Object.assign(comment, { body, updatedAt: tick() }),
    deleteComment({ number, id }) {
      touch(number, (issue) => Object.assign(issue, { comments: issue.comments.filter((other) => other.id !== id) }));
    },
    comments: (number) => issues.get(number).comments,

    addPull({ branch, base = defaultBranch, draft = false, fork = false, ...text }) {
      const number = world.addIssue(text);
      issues.get(number).pull = { branch, base, draft, fork, reviews: [], mergedAt: null, computing: false };
      return number;
    },
    pulls: () => [...issues.values()].filter(({ pull }) => pull).map(({ pull, ...issue }) => ({ ...issue, ...pull })),
    merge(number) {
      const { pull, body } = issues.get(number);
      repository.merge(pull.base, pull.branch);
      pull.mergedAt = tick();
      world.close(number);
      if (world.settings.closesIssues) for (const closed of closedBy(body)) world.close(closed);
    },
    /** `comments` are `{ path, line, body }`, or `{ replyTo, body }`. Set `resolved` on the first of a thread. */
    review(number, { state = "COMMENTED", body = "", comments = [], by = OPERATOR } = {}) {
      // GitHub answers 422: github/gh-aw/issues/18945.
      if (by === issues.get(number).by && /CHANGES_REQUESTED|APPROVED/.test(state))
        throw new Error("An author can only comment on their own pull request");
      const id = ++lastId;
      const review = {
        id,
        state,
        body,
        by,
        comments: comments.map((one) => ({ id: ++lastId, review: id, by, ...one })),
      };
      touch(number, ({ pull }) => pull.reviews.push(review));
      return review;
    },
    /**
     * A run of a workflow, which has a check suite of its own. A job gets its check run only when it is queued, so
     * the run can be unfinished while every check run is green: handarbeit/fabrik/issues/1822.
     */
    addRun(commit, { name = "CI", event = "pull_request", conclusion = null } = {}) {
      workflowRuns.push({ id: ++lastId, commit, name, event, conclusion });
      return workflowRuns.at(-1);
    },
    /** A check run, in place of any of that name in its suite, which is that of `run`. A null `conclusion` is still running. */
    setCheck(commit, { name = "test", conclusion = null, app = "github-actions", run, ...rest } = {}) {
      const details = { log: null, summary: null, annotations: [], ...rest };
      checks.push({ id: ++lastId, commit, name, conclusion, app, suite: run?.id ?? 1, ...details });
    },
    setStatus(commit, { name = "ci", state = "pending", description = null } = {}) {
      statuses.push({ id: ++lastId, commit, name, state, description });
    },
  };
  return world;
}
