// The `origin` of a check's checkout. It shows the real address and default branch, which linters and release tools read,
// and is served from the checkout itself, so `git fetch origin main` works with no network.
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECK_BRANCH } from "./history.ts";

/** `pip freeze` fails on an address that is a relative path. */
const PLACEHOLDER = "file:///oms/origin";
const SCP_LIKE = /^git@[\w.-]+:[\w./~-]+$/;
/** A remote helper (gitremote-helpers(7)) that offers `connect`, and then runs the service that Git asks for. */
const HELPER = `!f() { read -r _; printf 'connect\\n\\n'; read -r _ service && echo && exec git "\${service#git-}" .git/origin; }; f`;

export function addRemote(gitDir: string, defaultBranch: string, address: string | null): void {
  for (const folder of ["refs/remotes/origin", "origin"]) mkdirSync(join(gitDir, folder), { recursive: true });
  writeFileSync(join(gitDir, "refs/remotes/origin/HEAD"), `ref: refs/remotes/origin/${defaultBranch}\n`);
  // It shares the checkout's objects and refs, as a worktree does, and has a HEAD of its own.
  writeFileSync(join(gitDir, "origin/commondir"), "..\n");
  writeFileSync(join(gitDir, "origin/HEAD"), `ref: refs/heads/${defaultBranch}\n`);
  const sections = {
    'remote "origin"': { url: withoutCredentials(address), vcs: "oms", fetch: "+refs/heads/*:refs/remotes/origin/*" },
    alias: { "remote-oms": HELPER },
    [`branch "${CHECK_BRANCH}"`]: { remote: "origin", merge: `refs/heads/${defaultBranch}` },
  };
  const lines = Object.entries(sections).flatMap(([name, keys]) => [
    `[${name}]`,
    ...Object.entries(keys).map(([key, value]) => `${key} = ${JSON.stringify(value)}`),
  ]);
  appendFileSync(join(gitDir, "config"), `${lines.join("\n")}\n`);
}

/** A path on this machine is not shown either. */
function withoutCredentials(address: string | null): string {
  if (address && SCP_LIKE.test(address)) return address;
  if (!address || !/^(https?|ssh|git):\/\//.test(address) || !URL.canParse(address)) return PLACEHOLDER;
  const { protocol, username, host, pathname } = new URL(address);
  return `${protocol}//${username === "git" ? "git@" : ""}${host}${pathname}`;
}
