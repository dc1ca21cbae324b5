import { execa } from "execa";
import type { Remote } from "../campaign/remote.ts";
import type { Git } from "../workspace/git.ts";
import { isCloud, isGitHubHost, isLoopback } from "./token.ts";

/** The remote on GitHub: `origin` if it is, or else the first that is. Makes no request. */
export async function findRemote(git: Git): Promise<Remote | null> {
  return (await findRemotes(git))[0] ?? null;
}

/** Every remote on GitHub, `origin` first. */
export async function findRemotes(git: Git): Promise<Remote[]> {
  const names = (await git.text(["remote"])).split("\n").filter(Boolean);
  const remotes: Remote[] = [];
  for (const name of names.toSorted((a, b) => Number(b === "origin") - Number(a === "origin"))) {
    // `insteadOf` may expand a shorthand into GitHub's address, or turn that address into a mirror's.
    const expanded = await git.optional(["remote", "get-url", "--", name]);
    const written = await git.optional(["config", "--get", `remote.${name}.url`]);
    let remote: Remote | null = null;
    for (const address of new Set([expanded, written])) remote ??= address ? await remoteAt(name, address) : null;
    if (remote) remotes.push(remote);
  }
  return remotes;
}

export async function remoteAt(name: string, address: string): Promise<Remote | null> {
  const full = address.includes("://") ? address : address.replace(/^([^/:]+):\/?/, "ssh://$1/");
  if (!URL.canParse(full)) return null;
  const url = new URL(full);
  const [, owner, repo] = /^\/([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(url.pathname) ?? [];
  if (!owner || !repo || !/^(https?|ssh|git\+ssh|git):$/.test(url.protocol) || !/^[\w[]/.test(url.host)) return null;

  const isWeb = url.protocol.startsWith("http");
  let host = canonical(isWeb ? url.host : url.hostname);
  if (!(await isGitHubHost(host))) {
    if (isWeb) return null;
    host = canonical(await resolveSshAlias(url.hostname));
    if (!(await isGitHubHost(host))) return null;
  }
  // A token crosses a network only under TLS.
  const scheme = url.protocol === "http:" && isLoopback(host) ? "http" : "https";
  const apiUrl = isCloud(host) ? `https://api.${host}` : `${scheme}://${host}/api/v3`;
  return { name, url: `${scheme}://${host}/${owner}/${repo}`, host, owner, repo, apiUrl };
}

function canonical(host: string): string {
  return host.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, "");
}

/** People with two accounts write `git@work:owner/repo`. `ssh -G` only reads their configuration. */
async function resolveSshAlias(alias: string): Promise<string> {
  const result = await execa("ssh", ["-G", "--", alias], { reject: false, stdin: "ignore", timeout: 10_000 });
  return /^hostname (\S+)$/m.exec(result.stdout ?? "")?.[1] ?? alias;
}
