import { execa } from "execa";
import { loginError } from "./errors.ts";

const CLOUD_VARIABLES = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_VARIABLES = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
export const TOKEN_VARIABLES: readonly string[] = [...CLOUD_VARIABLES, ...SERVER_VARIABLES];

export function isCloud(host: string): boolean {
  return host === "github.com" || host.endsWith(".ghe.com");
}

export function isLoopback(host: string): boolean {
  return /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/.test(host);
}

/** Any server can be a Git remote. Only one that the operator has named as GitHub is ever sent a token. */
export async function isGitHubHost(host: string): Promise<boolean> {
  if (isCloud(host) || isLoopback(host) || process.env.GH_HOST?.toLowerCase() === host) return true;
  return (await storedToken(host)) !== null;
}

export async function findToken(host: string): Promise<string> {
  const names = await variablesFor(host);
  const token = names.map((name) => process.env[name]?.trim()).find(Boolean) ?? (await storedToken(host));
  if (!token) throw loginError(host, `There is no token for ${host}, in gh or in ${names[0] ?? "a variable"}.`);
  // Otherwise `fetch` would quote the whole header in its complaint.
  if (!/^[!-~]+$/.test(token)) throw loginError(host, `The token for ${host} holds a space or a control character.`);
  return token;
}

async function variablesFor(host: string): Promise<string[]> {
  if (isCloud(host)) return CLOUD_VARIABLES;
  if (isLoopback(host)) return [...SERVER_VARIABLES, "GH_TOKEN"];
  return (await isGitHubHost(host)) ? SERVER_VARIABLES : [];
}

/** Asked without the variables, which gh would hand back for any host at all. */
async function storedToken(host: string): Promise<string | null> {
  const env = Object.fromEntries(TOKEN_VARIABLES.map((name) => [name, undefined]));
  const options = { env, reject: false, stdin: "ignore", timeout: 20_000 } as const;
  // An old gh, such as that of Ubuntu 22.04, has only the second command.
  for (const command of [
    ["auth", "token", "--hostname", host],
    ["config", "get", "--host", host, "oauth_token"],
  ]) {
    const result = await execa("gh", command, options);
    if (!result.failed && /^\S+$/.test(result.stdout.trim())) return result.stdout.trim();
  }
  return null;
}
