import { OmsError } from "../platform/errors.ts";
import type { Git } from "./git.ts";

export const OMS_IDENTITY = {
  GIT_AUTHOR_NAME: "OMS",
  GIT_AUTHOR_EMAIL: "oms@localhost",
  GIT_COMMITTER_NAME: "OMS",
  GIT_COMMITTER_EMAIL: "oms@localhost",
};

export interface CommitRequest {
  tree: string;
  parents: readonly string[];
  message: string;
  /** With the rest, this fixes the id of an unsigned commit, so that making it again makes nothing new. */
  atMs: number;
  sign?: boolean;
}

/** Commits as the operator, or as OMS where Git has no identity. No hook runs and no ref moves. */
export async function commitTree(git: Git, { tree, parents, message, atMs, sign }: CommitRequest): Promise<string> {
  const date = `${Math.floor(atMs / 1000)} +0000`;
  const args = ["commit-tree", tree, sign ? "-S" : "--no-gpg-sign", ...parents.flatMap((parent) => ["-p", parent])];
  const env = { ...(await fallbackIdentity(git)), GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const result = await git.attempt(args, { input: message.replaceAll("\0", ""), env });
  if (result.ok) return result.stdout.toString().trim();
  throw new OmsError(
    `Git could not ${sign ? "sign" : "write"} a commit: ${result.stderr.trim()}`,
    "Check that `git commit` works in this repository, then go on.",
  );
}

async function fallbackIdentity(git: Git): Promise<Record<string, string>> {
  if (await git.optional(["-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"])) return {};
  return OMS_IDENTITY;
}

export function treeOf(git: Git, commit: string): Promise<string> {
  return git.text(["rev-parse", "--verify", `${commit}^{tree}`]);
}
