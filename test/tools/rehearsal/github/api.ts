// The REST operations that the loopback serves. A request for any other is a violation.
const REPO = "/repos/{owner}/{repo}";

export const problem = (status, message, more = {}) => ({
  status,
  body: { message, documentation_url: "https://docs.github.com/rest", ...more },
});
export const NOT_FOUND = problem(404, "Not Found");
export const canWrite = ({ role }) => ["admin", "maintain", "write"].includes(role);

const invalid = (details) =>
  problem(422, "Validation Failed", { errors: [{ resource: "PullRequest", code: "custom", ...details }] });
/** `filter=latest` looks within one suite only: lewagon/wait-on-check-action/pull/156. */
const latest = (all, commit) => [
  ...new Map(all.filter((one) => one.commit === commit).map((one) => [`${one.suite} ${one.name}`, one])).values(),
];
const counted = (name, items, view) => ({ items, view, wrap: (page) => ({ total_count: items.length, [name]: page }) });

const PERMISSIONS = {
  "checks=read": /check-runs/,
  "actions=read": /actions/,
  "statuses=read": /status$/,
  "contents=write": /git-receive-pack/,
  "pull_requests=write": /^POST .*pulls$/,
};

/** The reply to a token that lacks the route's permission. The repository's `permissions` still show the user's role. */
export function refusalOf({ withheld }, route) {
  // A classic token without the `repo` scope is told that nothing is there: gr2m/octokit-plugin-create-pull-request/issues/20.
  if (withheld.has("repo")) return /^POST \/repos/.test(route) && NOT_FOUND;
  const needed = [...withheld].find((permission) => PERMISSIONS[permission].test(route));
  const headers = { "x-accepted-github-permissions": needed };
  return needed && { ...problem(403, "Resource not accessible by personal access token"), headers };
}

/** A handler returns `{ status, body }`, or `{ items, view, wrap }` for a list to be cut into pages. */
export function createApi(world, repository, views, { owner, logsUrl, fork }) {
  const withIssue = (handle) => (request) => {
    const issue = world.issues.get(Number(request.path.issue_number ?? request.path.pull_number));
    return issue && (issue.pull || !request.path.pull_number) ? handle(issue, request) : NOT_FOUND;
  };
  const withComment = (handle) => (request) => {
    const all = [...world.issues.values()].flatMap(({ comments }) => comments);
    const comment = all.find(({ id }) => id === Number(request.path.comment_id));
    return comment ? handle(comment, request) : NOT_FOUND;
  };

  /** `fork` is the owner of the operator's fork, or true for a stranger's. */
  const labelOf = (pull) => `${pull.fork || owner}:${pull.branch}`;

  function select({ state = "open", sort = "created", direction = "desc" }, keep) {
    const items = [...world.issues.values()].filter(
      (issue) => (state === "all" || issue.state === state) && keep(issue),
    );
    if (sort === "updated") items.sort((a, b) => Date.parse(a.updatedAt) - Date.parse(b.updatedAt));
    return direction === "desc" ? items.reverse() : items;
  }

  function openPull({ body: { head: label, base, title, body, draft }, user }) {
    const isForked = label.startsWith(`${fork.owner}:`);
    const head = label.split(":").at(-1);
    if (draft && !world.settings.drafts)
      return problem(422, "Draft pull requests are not supported in this repository.");
    if (!(isForked ? fork.repository : repository).head(head)) return invalid({ field: "head", code: "invalid" });
    if (!repository.head(base)) return invalid({ field: "base", code: "invalid" });
    if (label === base) return invalid({ message: `No commits between ${base} and ${base}` });
    if (title.length > 256 || body?.length > 65_536) return invalid({ message: "The title or the body is too long" });
    if (
      world.pulls().some((pull) => pull.state === "open" && labelOf(pull) === label.replace(/^[^:]*$/, `${owner}:$&`))
    ) {
      return invalid({ message: `A pull request already exists for ${owner}:${head}.` });
    }
    const number = world.addPull({
      branch: head,
      base,
      title,
      body,
      draft,
      by: user.login,
      fork: isForked && fork.owner,
    });
    return { status: 201, body: views.pull(world.issues.get(number)) };
  }

  return {
    [`GET ${REPO}`]: ({ path, user }) => ({
      body: path.owner === owner ? views.repository(canWrite(user)) : views.fork(),
    }),
    [`GET ${REPO}/assignees/{assignee}`]: ({ path }) =>
      world.users.has(path.assignee) && canWrite(world.users.get(path.assignee)) ? { status: 204 } : NOT_FOUND,
    [`GET ${REPO}/collaborators/{username}/permission`]: ({ path, user }) => {
      if (!canWrite(user)) return problem(403, "Must have push access to view collaborator permission.");
      return world.users.has(path.username) ? { body: views.permission(world.users.get(path.username)) } : NOT_FOUND;
    },

    [`GET ${REPO}/issues`]: ({ query }) => {
      const wanted = query.labels?.toLowerCase().split(",") ?? [];
      const keep = ({ labels }) => wanted.every((name) => labels.some((label) => label.toLowerCase() === name));
      return { items: select(query, keep), view: views.issue };
    },
    [`GET ${REPO}/issues/{issue_number}`]: withIssue((issue) => ({ body: views.issue(issue) })),
    [`GET ${REPO}/issues/{issue_number}/events`]: withIssue(({ events }) => ({ items: events, view: views.event })),
    [`GET ${REPO}/issues/{issue_number}/dependencies/blocked_by`]: withIssue(({ blockers }) => {
      if (!world.settings.dependencies) return NOT_FOUND;
      return { items: blockers.map((number) => world.issues.get(number)), view: views.issue };
    }),

    [`GET ${REPO}/issues/{issue_number}/comments`]: withIssue(({ comments }) => ({
      items: comments,
      view: views.comment,
    })),
    [`POST ${REPO}/issues/{issue_number}/comments`]: withIssue(({ number }, { body: { body }, user }) => {
      if (body.length > 65_536) return invalid({ resource: "IssueComment", message: "Body is too long" });
      return { status: 201, body: views.comment(world.comment(number, body, user.login)) };
    }),
    [`PATCH ${REPO}/issues/comments/{comment_id}`]: withComment((comment, { body }) => ({
      body: views.comment(world.editComment(comment, body.body)),
    })),
    [`DELETE ${REPO}/issues/comments/{comment_id}`]: withComment((comment) => {
      world.deleteComment(comment);
      return { status: 204 };
    }),

    [`GET ${REPO}/pulls`]: ({ query }) => {
      const keep = ({ pull }) => pull && (!query.head || query.head === labelOf(pull));
      return { items: select(query, keep), view: views.listedPull };
    },
    [`POST ${REPO}/pulls`]: openPull,
    [`GET ${REPO}/pulls/{pull_number}`]: withIssue((issue) => ({ body: views.pull(issue) })),
    [`GET ${REPO}/pulls/{pull_number}/reviews`]: withIssue(({ pull }) => ({ items: pull.reviews, view: views.review })),
    [`GET ${REPO}/pulls/{pull_number}/comments`]: withIssue(({ pull }) => ({
      items: pull.reviews.flatMap(({ comments }) => comments),
      view: views.reviewComment,
    })),

    [`GET ${REPO}/branches/{branch}`]: ({ path }) =>
      repository.head(path.branch) ? { body: views.branch(path.branch) } : NOT_FOUND,
    [`GET ${REPO}/rules/branches/{branch}`]: ({ path }) => ({
      items: world.rules.filter(({ on }) => on.test(path.branch)),
      view: views.rule,
    }),
    [`GET ${REPO}/rulesets/{ruleset_id}`]: ({ path }) => ({ body: views.ruleset(Number(path.ruleset_id)) }),

    [`GET ${REPO}/commits/{ref}/check-runs`]: ({ path }) =>
      counted("check_runs", latest(world.checks, path.ref), views.checkRun),
    [`GET ${REPO}/check-runs/{check_run_id}/annotations`]: ({ path }) => ({
      items: world.checks.find(({ id }) => id === Number(path.check_run_id)).annotations,
      view: views.annotation,
    }),
    [`GET ${REPO}/actions/runs`]: ({ query }) => {
      const runs = world.workflowRuns.filter(({ commit }) => commit === query.head_sha);
      return counted("workflow_runs", runs.reverse(), views.workflowRun);
    },
    [`GET ${REPO}/actions/runs/{run_id}/jobs`]: ({ path }) => {
      const run = world.workflowRuns.find(({ id }) => id === Number(path.run_id));
      const jobs = latest(world.checks, run.commit).filter(({ suite }) => suite === run.id);
      return counted("jobs", jobs, views.job);
    },
    [`GET ${REPO}/commits/{ref}/status`]: ({ path }) => ({
      items: latest(world.statuses, path.ref),
      view: views.status,
      wrap: views.combinedStatus,
    }),
    [`GET ${REPO}/actions/jobs/{job_id}/logs`]: ({ path }) => {
      const check = world.checks.find(({ id, log }) => id === Number(path.job_id) && log !== null);
      return check ? { status: 302, headers: { location: `${logsUrl}/${check.id}` } } : NOT_FOUND;
    },
  };
}
