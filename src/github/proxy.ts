// Node's own fetch ignores the proxy variables that Git and gh obey.
import type { Dispatcher } from "undici";
import { GitHubError } from "./errors.ts";

type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** A fetch that obeys HTTPS_PROXY and NO_PROXY. Plain HTTP is for loopback alone, and never goes through a proxy. */
export function fetchWithProxy(apiUrl: string): Fetch {
  const name = ["https_proxy", "HTTPS_PROXY"].find((one) => process.env[one]?.trim());
  if (!name || !apiUrl.startsWith("https:")) return fetch;
  const value = process.env[name]?.trim() ?? "";
  // curl and gh take a bare host:port for an HTTP proxy.
  const proxy = value.includes("://") ? value : `http://${value}`;
  if (!/^https?:\/\//i.test(proxy) || !URL.canParse(proxy)) {
    const fix = "Name an HTTP proxy there, as http://HOST:PORT, or unset it.";
    throw new GitHubError("refused", `${name} is not the address of an HTTP proxy, which GitHub's API needs.`, fix);
  }
  let dispatcher: Dispatcher | undefined;
  return async (url, init) => {
    // Slow to load, and few machines have a proxy.
    const undici = (await import("undici")).default;
    dispatcher ??= new undici.EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy });
    return undici.fetch(url, { ...(init as object), dispatcher }) as unknown as Response;
  };
}
