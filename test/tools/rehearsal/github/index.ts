// A GitHub Enterprise host on loopback: the API, a real bare repository over HTTP, and a second origin for logs.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { QUERIES } from "../../../../src/github/routes.ts";
import { canWrite, createApi, NOT_FOUND, problem, refusalOf } from "./api.ts";
import { createRepository } from "./repository.ts";
import { createRest } from "./rest.ts";
import { createViews } from "./views.ts";
import { createWorld, OPERATOR } from "./world.ts";

const GRAPHQL = "POST /graphql";

/** `from` is a checkout whose branches the repository starts with. Adding the remote, `cloneUrl`, is up to you. */
export async function startGitHub({ from, owner = "owner", repo = "repo", defaultBranch = "main" } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "oms-github-"));
  const repository = createRepository(folder, defaultBranch);
  if (from) repository.git("fetch", "-q", from, "refs/heads/*:refs/heads/*");
  const world = createWorld(repository, defaultBranch);
  const token = world.addUser(OPERATOR, "admin");
  const requests = [];
  const violations = [];
  const faults = [];

  const logs = await listen((request, response) => {
    if (request.headers.authorization) violations.push("The token was sent to the host of the logs");
    response.end(world.checks.find(({ id }) => `/${id}` === request.url).log);
  });
  const main = await listen((request, response) =>
    handle(request, response).catch((error) => {
      if (error.code !== "ECONNRESET") violations.push(`The loopback failed: ${error.stack}`);
      response.destroy();
    }),
  );
  const url = `${main.origin}/${owner}/${repo}`;
  const site = { owner, repo, url, apiUrl: `${main.origin}/api/v3`, logsUrl: logs.origin };
  // A fork of the operator's, which exists once `addFork` is called.
  const fork = { owner: OPERATOR, hasIssues: false, repository: null };
  site.fork = fork;
  const views = createViews(world, repository, site);
  const rest = createRest(createApi(world, repository, views, site), site, violations);

  function faultReply({ kind, seconds, reply }) {
    const reset = String(Math.floor(world.nowMs() / 1000) + seconds);
    return {
      reply,
      outage: problem(502, "Server Error"),
      rate_limit: {
        ...problem(403, "API rate limit exceeded for user ID 1."),
        headers: { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset },
      },
      // A limit that comes as a failed validation: octokit/plugin-throttling.js/issues/775.
      too_quickly: problem(422, "Validation Failed", {
        errors: [{ resource: "IssueComment", code: "custom", field: "base", message: "was submitted too quickly" }],
      }),
      secondary_limit: {
        ...problem(429, "You have exceeded a secondary rate limit."),
        headers: { "retry-after": String(seconds) },
      },
    }[kind];
  }

  function graphql({ query, variables }) {
    const name = Object.keys(QUERIES).find((key) => QUERIES[key] === query);
    if (!name) violations.push(`An unknown GraphQL query: ${query}`);
    const issue = world.issues.get(variables.number);
    const errors = [{ type: "NOT_FOUND", message: "Could not resolve to an Issue." }];
    const found = { [name === "threads" ? "pullRequest" : "issue"]: issue ? views[name](issue) : null };
    return { body: { data: { repository: found }, ...(!issue && { errors }) } };
  }

  async function handle(request, response) {
    const address = new URL(request.url, main.origin);
    const raw = await buffer(request);
    const forkPath = fork.repository ? address.pathname.split(`/${fork.owner}/${repo}.git`)[1] : undefined;
    const gitPath = forkPath ?? address.pathname.split(`/${owner}/${repo}.git`)[1];
    const service = address.searchParams.get("service") ?? gitPath?.slice(1);
    const { route: operation, path } = rest.match(request.method, address.pathname);
    const route = gitPath ? `${request.method} ${service}` : address.pathname === "/api/graphql" ? GRAPHQL : operation;
    const body = !gitPath && raw.length > 0 ? JSON.parse(raw.toString()) : undefined;
    const user = [...world.users.values()].find((one) => one.token === tokenOf(request));
    const entry = { route, url: request.url, body, user: user?.login ?? null, status: null };
    requests.push(entry);

    const fault = user && faults.find((one) => one.times > 0 && one.on.test(route) && one.skip-- <= 0);
    if (fault) fault.times--;
    await fault?.before?.(entry);
    const forced = user
      ? (fault && faultReply(fault)) || refusalOf(world, route) || null
      : problem(401, "Bad credentials");
    let reply = NOT_FOUND;
    if (!route) violations.push(`An unknown request: ${request.method} ${request.url}`);
    else if (route === GRAPHQL) reply = forced ?? graphql(body);
    else if (!gitPath)
      reply = rest.answer({ route, path, url: address, body, user, etag: request.headers["if-none-match"] }, forced);
    else if (forced) reply = { ...forced, headers: { "www-authenticate": 'Basic realm="GitHub"' } };
    else if (forkPath) reply = await fork.repository.serve(request, gitPath, address.search, raw, user.login);
    else if (service === "git-receive-pack" && !canWrite(user)) reply = problem(403, "Write access is not granted.");
    else reply = await repository.serve(request, gitPath, address.search, raw, user.login);
    entry.status = reply.status ?? 200;
    await fault?.after?.(entry);
    if (fault?.kind === "lost_reply") return response.destroy();

    const type = reply.body ? { "content-type": "application/json; charset=utf-8" } : {};
    response.writeHead(entry.status, { date: new Date(world.nowMs()).toUTCString(), ...type, ...reply.headers });
    response.end(reply.raw ?? JSON.stringify(reply.body));
  }

  const { serve: _serve, merge: _merge, ...repositoryActs } = repository;
  return {
    ...world,
    ...repositoryActs,
    ...site,
    cloneUrl: `${url}.git`,
    token,
    /** `{ route, url, body, user, status }`. Git's routes are such as "POST git-receive-pack". */
    requests,
    violations,

    /** Returns the fork's bare repository, with its `cloneUrl`. */
    addFork({ hasIssues = false } = {}) {
      Object.assign(fork, {
        hasIssues,
        repository: createRepository(mkdtempSync(join(folder, "fork-")), defaultBranch),
      });
      fork.repository.git("fetch", "-q", repository.bare, "refs/heads/*:refs/heads/*");
      return { ...fork.repository, cloneUrl: `${main.origin}/${fork.owner}/${repo}.git` };
    },

    /**
     * Meets the next `times` requests whose route matches `on`, after letting `skip` of them by. `kind` is outage,
     * rate_limit or secondary_limit (for `seconds`), too_quickly, lost_reply (done, but never answered), reply (your `reply`) or
     * none. `before` and `after` are awaited around the request's effect. Returns a function that ends the fault.
     */
    fault(kind, options = {}) {
      const fault = { kind, on: /./, times: 1, skip: 0, seconds: 60, ...options };
      faults.push(fault);
      return () => Object.assign(fault, { times: 0 });
    },

    /** Throws if any request or reply broke GitHub's description. */
    async stop() {
      await Promise.all([main.close(), logs.close()]);
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
      if (violations.length > 0) throw new Error([...new Set(violations)].join("\n"));
    },
  };
}

function tokenOf({ headers }) {
  const [scheme, value] = headers.authorization?.split(" ") ?? [];
  return scheme === "Basic" ? atob(value).split(":")[1] : value;
}

async function listen(handler) {
  const server = createServer({ keepAliveTimeout: 0 }, handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    origin: `http://127.0.0.1:${server.address().port}`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
