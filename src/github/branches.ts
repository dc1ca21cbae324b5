import { existsSync } from "node:fs";
import { sha256 } from "../platform/digest.ts";
import { clip, oneLine, printable } from "../platform/text.ts";
import { type SecretFinding, scanCommits } from "../secrets/scan.ts";
import { type Git, type GitResult, withSettings } from "../workspace/git.ts";
import { newLfsObjects } from "../workspace/lfs.ts";
import { OMS_BRANCH } from "../workspace/operator.ts";
import type { GitHub } from "./client.ts";
import { GitHubError, loginError, outageError } from "./errors.ts";

/** A remote that exists for one command. The operator's own would move their tracking refs, and might be a mirror. */
const REMOTE = "oms-transient";
const TOKEN_HELPER =
  '!f() { test "$1" != get || printf "username=x-access-token\\npassword=%s\\n" "$OMS_GIT_TOKEN"; }; f';
const NO_PROMPTS = { GIT_ASKPASS: "", SSH_ASKPASS: "false", SSH_ASKPASS_REQUIRE: "force", GCM_INTERACTIVE: "never" };

/** During an outage GitHub rejects pushes too, with no rule behind it. */
const SERVER_FAILED = /fatal error in commit_refs|\[remote rejected\].*\((failure|Internal Server Error)\)/;

const LFS_BATCH = 500;
const MAX_REJECTION_CHARS = 4000;

/** The repository that holds a branch, and the operator's remote for it, if they have one. */
type Holder = { name: string; url: string };

export type PushResult =
  /** `already_there` includes a branch on which someone has since built. */
  | { state: "pushed" | "already_there" }
  /** The branch holds commits that this one lacks. `head` has been fetched. */
  | { state: "moved"; head: string }
  /** GitHub received it, and a rule or a hook said no. */
  | { state: "rejected"; said: string }
  /** Nothing was sent. */
  | { state: "secrets"; findings: SecretFinding[] };

export async function defaultBranch(git: Git, github: GitHub): Promise<string> {
  const listing = await output(git, github, github.remote, ["ls-remote", "--symref", REMOTE, "HEAD"]);
  const branch = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(listing)?.[1];
  if (branch) return branch;
  throw new GitHubError("refused", `${github.remote.url} has no default branch.`, "Push a first commit to it.");
}

/** The commit at the tip of a branch on GitHub, or null when there is no such branch. */
export async function remoteTip(git: Git, github: GitHub, branch: string): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  const lines = (await output(git, github, holderOf(github, branch), ["ls-remote", REMOTE, ref])).split("\n");
  return lines.find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0] ?? null;
}

/** As `remoteTip`, and fetches that commit. */
export async function fetchBranch(git: Git, github: GitHub, branch: string): Promise<string | null> {
  const commit = await remoteTip(git, github, branch);
  if (!commit) return null;
  const flags = ["--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
  await output(git, github, holderOf(github, branch), ["fetch", ...flags, REMOTE, commit]);
  // The ref only keeps the commit from garbage collection, so a lock held by a rival or left by a crash is no obstacle.
  await git.attempt(["update-ref", `refs/oms/fetched/${sha256(branch).slice(0, 16)}`, commit]);
  return commit;
}

/** Scans whatever GitHub does not have on `base` or `branch`, then pushes without force. */
export async function push(
  git: Git,
  github: GitHub,
  { commit, branch, base }: { commit: string; branch: string; base: string },
): Promise<PushResult> {
  const ref = `refs/heads/${branch}`;
  const valid = /^[0-9a-f]{40,64}$/.test(commit) && (await git.attempt(["check-ref-format", ref])).ok;
  if (!valid || !OMS_BRANCH.test(branch)) throw new Error(`Broken invariant: a push of ${commit} to ${branch}`);

  const head = await fetchBranch(git, github, branch);
  const settled = await compare(git, commit, head);
  if (settled) return settled;
  const from = [head, await fetchBranch(git, github, base)].filter((id) => id !== null);
  const findings = await scanCommits(git, { from, to: commit });
  if (findings.length > 0) return { state: "secrets", findings };

  const holder = holderOf(github, branch);
  await uploadLfsObjects(git, github, holder, from, commit);
  const flags = ["--no-follow-tags", "--no-recurse-submodules"];
  const result = await run(git, github, holder, ["push", ...flags, REMOTE, `${commit}:${ref}`]);
  if (result.ok) return { state: "pushed" };
  // The reply may have been lost, or someone may have pushed first.
  const after = await compare(git, commit, await fetchBranch(git, github, branch));
  if (after) return after;
  if (!result.stderr.includes("[remote rejected]") || SERVER_FAILED.test(result.stderr))
    throw failure(github, holder, result.stderr);
  const said = printable(github.redact(result.stderr)).replace(/^remote: ?| +$/gm, "");
  return { state: "rejected", said: clip(said.replace(/\n{3,}/g, "\n\n").trim(), MAX_REJECTION_CHARS) };
}

/** Throws as a push would if this login may not push. A dry run sends no object and moves no ref. */
export async function tryPush(git: Git, github: GitHub, branch: string, commit: string): Promise<void> {
  const flags = ["--dry-run", "--no-follow-tags", "--no-recurse-submodules"];
  await output(git, github, holderOf(github, branch), ["push", ...flags, REMOTE, `${commit}:refs/heads/${branch}`]);
}

/** Git's pre-push hook would do this, and OMS runs no hook. What is not in the store came from the server. */
async function uploadLfsObjects(
  git: Git,
  github: GitHub,
  holder: Holder,
  from: string[],
  commit: string,
): Promise<void> {
  const oids = (await newLfsObjects(git, from, commit)).filter(({ file }) => existsSync(file)).map(({ oid }) => oid);
  for (let start = 0; start < oids.length; start += LFS_BATCH) {
    const upload = ["lfs", "push", "--object-id", REMOTE, ...oids.slice(start, start + LFS_BATCH)];
    const { ok, stdout, stderr } = await run(git, github, holder, ["-c", "lfs.locksverify=false", ...upload]);
    if (ok) continue;
    const said = oneLine(github.redact(`${stdout}\n${stderr}`), 2000);
    const fix = "Check that `git lfs push` works there, and that the account has LFS storage left. Nothing was pushed.";
    throw new GitHubError("refused", `Git LFS could not upload to ${holder.url}: ${said}`, fix);
  }
}

function holderOf({ remote }: GitHub, branch: string): Holder {
  return remote.fork && OMS_BRANCH.test(branch) ? remote.fork : remote;
}

/** Null when `commit` would be a fast-forward. */
async function compare(git: Git, commit: string, head: string | null): Promise<PushResult | null> {
  if (!head) return null;
  const counts = await git.text(["rev-list", "--left-right", "--count", `${commit}...${head}`]);
  const [ahead, behind] = counts.split("\t").map(Number);
  if (ahead === 0) return { state: "already_there" };
  return behind === 0 ? null : { state: "moved", head };
}

async function output(git: Git, github: GitHub, holder: Holder, args: readonly string[]): Promise<string> {
  const result = await run(git, github, holder, args);
  if (result.ok) return result.stdout.toString();
  throw failure(github, holder, result.stderr);
}

async function run(git: Git, github: GitHub, { name, url }: Holder, args: readonly string[]): Promise<GitResult> {
  // The empty helper drops the operator's own for this host, which would otherwise be asked to store the token.
  const helper = `credential.${new URL(url).origin}.helper`;
  const settings = [
    [helper, ""],
    [helper, TOKEN_HELPER],
  ];
  const configured = (await git.optional(["config", "-z", "--get-regexp", "^remote\\."]))?.split("\0") ?? [];
  for (const key of ["url", "pushurl", "proxy", "lfsurl", "lfspushurl"]) {
    const entry = configured.find((one) => one.startsWith(`remote.${name}.${key}\n`));
    const value = entry?.split("\n")[1] ?? (key === "url" ? `${url}.git` : null);
    if (value !== null) settings.push([`remote.${REMOTE}.${key}`, value]);
  }
  // A remote's address may hold a password, so it stays off the command line.
  return git.attempt(args, {
    env: { ...NO_PROMPTS, ...github.gitEnvironment, LC_ALL: "C", ...withSettings(settings) },
  });
}

function failure(github: GitHub, { url }: Holder, stderr: string): GitHubError {
  const { host } = github.remote;
  const said = oneLine(github.redact(stderr), 2000);
  if (/repository.* not found|returned error: 40[34]|denied to |archived/i.test(said)) {
    const fix = "Fix what GitHub reports. The account and its token must be allowed to push oms/* branches.";
    return new GitHubError("refused", `${url} refused Git: ${said}`, fix);
  }
  if (/Permission denied \(|Host key verification failed/.test(said)) {
    const fix = `OMS cannot answer SSH's prompts. Load your key with ssh-add, and check: ssh -T git@${host}`;
    return new GitHubError("login", `SSH could not log in to ${host}: ${said}`, fix);
  }
  if (/Authentication failed|could not read (Username|Password)|returned error: 401/.test(said)) {
    return loginError(host, `Git could not log in to ${host}: ${said}`);
  }
  return outageError(host, said);
}
