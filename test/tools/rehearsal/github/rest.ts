// What all of GitHub's operations have in common: routing, pages and ETags. And the check of each exchange.
import { createHash } from "node:crypto";
import { NOT_FOUND } from "./api.ts";
import { replyMistakes, requestMistakes } from "./openapi.ts";

export function createRest(api, { owner, repo, apiUrl, fork }, violations) {
  const repoPath = `/repos/${owner}/${repo}`;
  const matchers = Object.keys(api).map((route) => [
    route,
    new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
  ]);

  function page({ items, view, wrap = (list) => list }, url) {
    const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
    const number = Number(url.searchParams.get("page") ?? 1);
    const body = wrap(items.slice((number - 1) * size, number * size).map(view));
    if (number * size >= items.length) return { body };
    // GitHub's links name the repository by id, so a client that builds its own would not match them.
    const next = new URL(url.pathname.replace(repoPath, "/repositories/1") + url.search, apiUrl);
    next.searchParams.set("page", String(number + 1));
    return { body, headers: { link: `<${next}>; rel="next"` } };
  }

  return {
    /** The operation that a request names, and its path's values. */
    match(method, pathname) {
      const line = `${method} ${pathname.replace("/api/v3", "").replace("/repositories/1", repoPath)}`;
      const [route, pattern] = matchers.find(([, candidate]) => candidate.test(line)) ?? [];
      const values = Object.entries(pattern?.exec(line).groups ?? {});
      return { route, path: Object.fromEntries(values.map(([name, value]) => [name, decodeURIComponent(value)])) };
    },

    /** `forced` is a fault's reply, given in place of the operation's own. */
    answer({ route, path, url, body, user, etag }, forced) {
      const query = Object.fromEntries(url.searchParams);
      const note = (found) => violations.push(...found.map((mistake) => `${route}: ${mistake}`));
      note(requestMistakes(route, path, query, body));
      const isFork = fork.repository && path.owner === fork.owner && /^GET .*(\{repo\}$|rules)/.test(route);
      const exists = (isFork || path.owner === owner) && path.repo === repo;
      const result = forced ?? (exists ? api[route]({ path, query, body, user }) : NOT_FOUND);
      const reply = { status: 200, ...(result.items ? page(result, url) : result) };
      note(replyMistakes(route, reply.status, reply.body));
      if (!route.startsWith("GET") || reply.status !== 200) return reply;
      const tag = `W/"${createHash("sha1").update(JSON.stringify(reply.body)).digest("hex")}"`;
      return tag === etag ? { status: 304, headers: { etag } } : { ...reply, headers: { ...reply.headers, etag: tag } };
    },
  };
}
