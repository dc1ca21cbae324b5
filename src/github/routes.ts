// Everything that OMS can ask of GitHub. The client takes a name from these tables, never a method or a path.

const REPO = "/repos/{owner}/{repo}";

export const READS = {
  repository: `GET ${REPO}`,
  permission: `GET ${REPO}/collaborators/{username}/permission`,
  assignee: `GET ${REPO}/assignees/{assignee}`,
  issues: `GET ${REPO}/issues`,
  issue: `GET ${REPO}/issues/{issue_number}`,
  issueEvents: `GET ${REPO}/issues/{issue_number}/events`,
  blockers: `GET ${REPO}/issues/{issue_number}/dependencies/blocked_by`,
  comments: `GET ${REPO}/issues/{issue_number}/comments`,
  pulls: `GET ${REPO}/pulls`,
  pull: `GET ${REPO}/pulls/{pull_number}`,
  reviews: `GET ${REPO}/pulls/{pull_number}/reviews`,
  reviewComments: `GET ${REPO}/pulls/{pull_number}/comments`,
  checkRuns: `GET ${REPO}/commits/{ref}/check-runs`,
  statuses: `GET ${REPO}/commits/{ref}/status`,
  annotations: `GET ${REPO}/check-runs/{check_run_id}/annotations`,
  workflowRuns: `GET ${REPO}/actions/runs`,
  jobs: `GET ${REPO}/actions/runs/{run_id}/jobs`,
  branch: `GET ${REPO}/branches/{branch}`,
  rules: `GET ${REPO}/rules/branches/{branch}`,
  ruleset: `GET ${REPO}/rulesets/{ruleset_id}`,
  jobLog: `GET ${REPO}/actions/jobs/{job_id}/logs`,
} as const;

export const WRITES = {
  openDraft: `POST ${REPO}/pulls`,
  addComment: `POST ${REPO}/issues/{issue_number}/comments`,
  editComment: `PATCH ${REPO}/issues/comments/{comment_id}`,
  deleteComment: `DELETE ${REPO}/issues/comments/{comment_id}`,
} as const;

/** GraphQL is asked only what REST does not say. */
export const QUERIES = {
  /** Who edited an issue's body, and when. */
  edits: `query ($owner: String!, $repo: String!, $number: Int!) {
    repository(owner: $owner, name: $repo) {
      issue(number: $number) {
        body
        lastEditedAt
        editor { login }
        userContentEdits(first: 100) { nodes { editedAt editor { login } } }
      }
    }
  }`,
  /** The pull requests that are linked to an issue, by a keyword or by hand. */
  links: `query ($owner: String!, $repo: String!, $number: Int!) {
    repository(owner: $owner, name: $repo) {
      issue(number: $number) {
        closedByPullRequestsReferences(first: 100, includeClosedPrs: true) {
          nodes { number url state mergedAt isCrossRepository author { login } }
        }
      }
    }
  }`,
  /** Which threads of a pull request's reviews are resolved. */
  threads: `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
    repository(owner: $owner, name: $repo) {
      pullRequest(number: $number) {
        reviewThreads(first: 100, after: $after) {
          nodes { isResolved comments(first: 1) { nodes { id } } }
          pageInfo { hasNextPage endCursor }
        }
      }
    }
  }`,
} as const;
