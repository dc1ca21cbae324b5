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
  reviewComments: `GET ${REPO}/pulls/{pull_number}/reviews/{review_id}/comments`,
  checkRuns: `GET ${REPO}/commits/{ref}/check-runs`,
  statuses: `GET ${REPO}/commits/{ref}/status`,
  jobLog: `GET ${REPO}/actions/jobs/{job_id}/logs`,
} as const;

export const WRITES = {
  openDraft: `POST ${REPO}/pulls`,
  addComment: `POST ${REPO}/issues/{issue_number}/comments`,
  editComment: `PATCH ${REPO}/issues/comments/{comment_id}`,
  deleteComment: `DELETE ${REPO}/issues/comments/{comment_id}`,
} as const;

/** The one GraphQL query. REST does not say who edited an issue's body, or when. */
export const EDITS_QUERY = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    issue(number: $number) {
      body
      lastEditedAt
      editor { login }
      userContentEdits(first: 100) { nodes { editedAt editor { login } } }
    }
  }
}`;
