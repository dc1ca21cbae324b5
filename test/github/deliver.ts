// A whole delivery, as a process of its own that a test can kill.
import { defaultBranch, push } from "../../src/github/branches.ts";
import { claimIssue, releaseClaim } from "../../src/github/claims.ts";
import { connect } from "../../src/github/client.ts";
import { commentOnce } from "../../src/github/comments.ts";
import { openDraft } from "../../src/github/drafts.ts";
import { findRemote } from "../../src/github/remote.ts";
import { Git } from "../../src/workspace/git.ts";

const { gitDir, commit, branch, report } = JSON.parse(process.argv[2]);
const git = new Git(gitDir);
const github = await connect(await findRemote(git), { paced: false });
const claim = { issue: report.issue, holder: "campaign", branch };
if (!(await claimIssue(github, claim)).won) throw new Error("The claim was lost");
const base = await defaultBranch(git, github);
await push(git, github, { commit, branch, base });
await openDraft(github, { branch, base, report });
await commentOnce(github, { issue: report.issue, key: branch, lead: "Delivered.", text: "" });
await releaseClaim(github, claim);
