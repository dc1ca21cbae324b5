// The world in the shapes of GitHub's API.
import { make } from "./openapi.ts";
import { closedBy } from "./world.ts";

const FORK_ID = 3;

export function createViews(world, repository, { owner, repo, url, fork }) {
  const user = (login) => login && make("simple-user", { login, type: login.endsWith("[bot]") ? "Bot" : "User" });
  const repoFields = { id: 1, name: repo, full_name: `${owner}/${repo}`, owner: user(owner) };

  function pullFields({ number, title, body, by, state, pull }) {
    const side = (ref, id) => ({
      ref,
      sha: (id === FORK_ID ? fork.repository : repository).head(ref) ?? "0".repeat(40),
      repo: { ...repoFields, id },
    });
    const sides = {
      head: side(pull.branch, pull.fork === fork.owner ? FORK_ID : pull.fork ? 2 : 1),
      base: side(pull.base, 1),
    };
    // GitHub takes a push in some time after Git has, and shows the old head until then.
    if (pull.shownHead) sides.head.sha = pull.shownHead;
    const html_url = `${url}/pull/${number}`;
    return {
      number,
      title,
      body,
      state,
      html_url,
      user: user(by),
      draft: pull.draft,
      merged_at: pull.mergedAt,
      ...sides,
    };
  }

  return {
    repository: (push) =>
      make("full-repository", {
        ...repoFields,
        default_branch: world.defaultBranch,
        has_issues: true,
        permissions: { push },
      }),
    fork: () =>
      make("full-repository", {
        id: FORK_ID,
        name: repo,
        owner: user(fork.owner),
        fork: true,
        has_issues: fork.hasIssues,
        permissions: { push: true },
        parent: repoFields,
      }),
    permission({ login, role }) {
      const permission = { maintain: "write", triage: "read" }[role] ?? role;
      return make("repository-collaborator-permission", { permission, role_name: role, user: { login } });
    },
    issue({ number, title, body, by, state, labels, comments, blockers, createdAt, updatedAt, pull }) {
      const blocked_by = blockers.filter((blocker) => world.issues.get(blocker).state === "open").length;
      return make("issue", {
        number,
        title,
        state,
        body: body || null,
        user: user(by),
        labels: labels.map((name) => ({ name })),
        comments: comments.length,
        created_at: createdAt,
        updated_at: updatedAt,
        html_url: `${url}/issues/${number}`,
        ...(pull && { pull_request: {} }),
        ...(world.settings.dependencies && { issue_dependencies_summary: { blocked_by } }),
      });
    },
    event({ id, event, by, at, label, rename }) {
      // The description has no shape of its own for a closing. A lock's has the same fields.
      const shape = label || rename ? event : "locked";
      const details = { ...(label && { label }), ...(rename && { rename }) };
      return make(`${shape}-issue-event`, { id, event, actor: user(by), created_at: at, ...details });
    },
    comment({ id, number, body, by, createdAt, updatedAt }) {
      const html_url = `${url}/issues/${number}#issuecomment-${id}`;
      return make("issue-comment", {
        id,
        body,
        html_url,
        user: user(by),
        created_at: createdAt,
        updated_at: updatedAt,
      });
    },
    listedPull: (issue) => make("pull-request-simple", pullFields(issue)),
    pull(issue) {
      const { base, branch, computing, mergedAt } = issue.pull;
      const mergeable = computing ? null : !repository.conflicts(base, branch);
      return make("pull-request", { ...pullFields(issue), mergeable, merged: mergedAt !== null });
    },
    review: ({ id, state, body, by }) => make("pull-request-review", { id, state, body, user: user(by) }),
    reviewComment: ({ id, review, by, path = "", line, body, replyTo }) =>
      make("pull-request-review-comment", {
        ...{ id, path, body, node_id: `PRRC_${id}`, pull_request_review_id: review, user: user(by) },
        ...(replyTo && { in_reply_to_id: replyTo.id }),
        ...(line && { original_line: line }),
        diff_hunk: "@@ -1 +1 @@\n+the line",
      }),
    branch(name) {
      const contexts = world.protection[name];
      const required_status_checks = { contexts: contexts ?? [], checks: [] };
      return make("branch-with-protection", { name, protected: !!contexts, protection: { required_status_checks } });
    },
    rule: (rule) => ({ type: rule.type, parameters: rule.parameters, ruleset_id: world.rules.indexOf(rule) }),
    ruleset: (id) => make("repository-ruleset", { id, current_user_can_bypass: world.rules[id].bypass ?? "never" }),
    workflowRun: ({ id, commit, name, event, conclusion }) =>
      make("workflow-run", {
        ...{ id, name, event, conclusion, head_sha: commit, check_suite_id: id },
        workflow_id: world.workflowRuns.find((run) => run.name === name).id,
        status: conclusion ? "completed" : "in_progress",
      }),
    job: ({ id, name, conclusion }) =>
      make("job", { id, name, conclusion, status: conclusion ? "completed" : "in_progress" }),
    annotation: (message) => make("check-annotation", { message }),
    checkRun({ id, commit, name, conclusion, summary, app, suite }) {
      const status = conclusion ? "completed" : "in_progress";
      return make("check-run", {
        id,
        name,
        status,
        conclusion,
        head_sha: commit,
        check_suite: { id: suite },
        output: { summary },
        app: { slug: app },
      });
    },
    status: ({ id, name, state, description }) =>
      make("simple-commit-status", { id, state, description, context: name }),
    combinedStatus(statuses) {
      const states = statuses.map(({ state }) => state);
      const failed = states.includes("failure") || states.includes("error");
      const state = failed ? "failure" : states.length === 0 || states.includes("pending") ? "pending" : "success";
      return make("combined-commit-status", { state, statuses, total_count: statuses.length, repository: repoFields });
    },
    threads({ pull }) {
      const first = pull.reviews.flatMap(({ comments }) => comments).filter(({ replyTo }) => !replyTo);
      const nodes = first.map(({ id, resolved }) => ({
        isResolved: resolved === true,
        comments: { nodes: [{ id: `PRRC_${id}` }] },
      }));
      return { reviewThreads: { nodes, pageInfo: { hasNextPage: false, endCursor: null } } };
    },
    /** A closing keyword links only a pull request that is for the default branch. */
    links({ number }) {
      const linked = world
        .pulls()
        .filter((pull) => pull.base === world.defaultBranch && closedBy(pull.body).includes(number));
      const nodes = linked.map((pull) => ({
        number: pull.number,
        url: `${url}/pull/${pull.number}`,
        state: pull.mergedAt ? "MERGED" : pull.state.toUpperCase(),
        mergedAt: pull.mergedAt,
        isCrossRepository: pull.fork !== false,
        author: { login: pull.by },
      }));
      return { closedByPullRequestsReferences: { nodes } };
    },
    edits({ body, edits }) {
      const nodes = edits.slice(0, 100).map(({ by, at }) => ({ editedAt: at, editor: by && { login: by } }));
      const { editedAt = null, editor = null } = nodes[0] ?? {};
      return { body, lastEditedAt: editedAt, editor, userContentEdits: { nodes } };
    },
  };
}
