import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import { z } from "zod";
import type { Remote } from "../campaign/remote.ts";
import { must } from "../platform/errors.ts";
import { redact } from "../platform/redact.ts";
import type { ReplyCache } from "./cache.ts";
import { classify, GitHubError, outageError } from "./errors.ts";
import { fetchWithProxy } from "./proxy.ts";
import { QUERIES, READS, WRITES } from "./routes.ts";
import { findToken } from "./token.ts";

const REQUEST_TIMEOUT_MS = 60_000;
const MAX_PAGES = 500;
/** Octokit lets parameters of these names replace the route, the host or the whole body. */
const OVERRIDES = ["method", "url", "baseUrl", "data"];

type Parameters = Record<string, string | number>;
type Reply = { status: number; headers: Record<string, string | number | undefined>; data: unknown };
type Read = keyof typeof READS;

export interface ConnectOptions {
  /** Whether to space out writes and retries as GitHub asks. True unless the server is your own. */
  paced?: boolean;
}

/** Finds the token, and makes no request. Connect again after a `login` error, to pick up a new one. */
export async function connect(remote: Remote, options: ConnectOptions = {}): Promise<GitHub> {
  return new GitHub(remote, await findToken(remote.host), options);
}

/** One repository's API, limited to `routes.ts`. Every failure is a `GitHubError`. */
export class GitHub {
  readonly #token: string;
  readonly #octokit: Octokit;
  #nowMs = Date.now();

  constructor(
    readonly remote: Remote,
    token: string,
    { paced = true }: ConnectOptions = {},
  ) {
    const ignore = (): void => {};
    const send = fetchWithProxy(remote.apiUrl);
    this.#token = token;
    this.#octokit = new (Octokit.plugin(retry, throttling))({
      auth: token,
      baseUrl: remote.apiUrl,
      userAgent: "oms",
      log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
      request: {
        fetch: (url: string, init: RequestInit) =>
          send(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }),
      },
      retry: {
        retries: 2,
        retryAfterBaseValue: paced ? 1000 : 1,
        doNotRetry: [400, 401, 403, 404, 410, 422, 429, 451],
      },
      // A limit can last an hour. The caller is told, and does the waiting where the operator can see it.
      throttle: { enabled: paced as true, onRateLimit: () => false, onSecondaryRateLimit: () => false },
    });
  }

  /** GitHub's clock at its latest reply, to the second. */
  get nowMs(): number {
    return this.#nowMs;
  }

  /** For the credential helper of a Git command, through its environment. */
  get gitEnvironment(): { OMS_GIT_TOKEN: string } {
    return { OMS_GIT_TOKEN: this.#token };
  }

  redact(text: string): string {
    return redact(text, [this.#token]);
  }

  async get<Value>(route: Read, parameters: Parameters, schema: z.ZodType<Value>, cache?: ReplyCache): Promise<Value> {
    return (await this.#page(this.#urlOf(route, parameters), schema, cache)).value;
  }

  /** `schema` turns one page into its items. */
  async list<Item>(
    route: Read,
    parameters: Parameters,
    schema: z.ZodType<Item[]>,
    cache?: ReplyCache,
  ): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.pages(route, parameters, schema, cache)) items.push(...page.items);
    return items;
  }

  async *pages<Item>(
    route: Read,
    parameters: Parameters,
    schema: z.ZodType<Item[]>,
    cache?: ReplyCache,
  ): AsyncGenerator<{ items: Item[]; changed: boolean }> {
    let url = this.#urlOf(route, { ...parameters, per_page: 100 });
    for (let count = 0; count < MAX_PAGES; count++) {
      let page = await this.#page(url, schema, cache);
      // An ETag covers the body alone. A full last page stays the same when another page appears behind it.
      if (!page.changed && !page.next && page.value.length === 100) page = await this.#page(url, schema, cache, true);
      yield { items: page.value, changed: page.changed };
      if (!page.next) return;
      if (!page.next.startsWith(`${this.remote.apiUrl}/`)) throw this.#nonsense("a link to another server");
      url = page.next;
    }
    const problem = `GitHub lists more than ${MAX_PAGES * 100} ${route} in ${this.remote.url}.`;
    throw new GitHubError("refused", problem, "Close some, or use a label that fewer issues carry.");
  }

  /** Sent once, never retried: after a lost reply, only a fresh look can tell whether it happened. */
  async write<Value>(route: keyof typeof WRITES, parameters: Parameters, schema: z.ZodType<Value>): Promise<Value> {
    const { owner, repo } = this.remote;
    const fixed = { owner, repo, request: { retries: 0 }, ...(route === "openDraft" && { draft: true }) };
    const reply = await this.#send(must(WRITES[route], "such route"), { ...plain(parameters), ...fixed });
    return this.#parse(schema, reply.data);
  }

  async query<Value>(
    name: keyof typeof QUERIES,
    values: Record<string, string | number | null>,
    schema: z.ZodType<Value>,
  ): Promise<Value> {
    const { owner, repo, apiUrl, host } = this.remote;
    const query = { baseUrl: apiUrl.replace(/\/v3$/, ""), query: QUERIES[name], variables: { ...values, owner, repo } };
    const response = await this.#send("POST /graphql", query);
    const { data, errors } = this.#parse(z.record(z.string(), z.unknown()), response.data);
    if (errors) throw classify({ response }, host, this.#token);
    return this.#parse(schema, data);
  }

  /** The end of an Actions job's log. `fetch` drops the token when it follows the redirect to the log's host. */
  async jobLogTail(jobId: number, maxBytes: number): Promise<string> {
    const request = { parseSuccessResponseBody: false };
    const reply = await this.#send(`GET ${this.#urlOf("jobLog", { job_id: jobId })}`, { request });
    let tail = Buffer.alloc(0);
    try {
      for await (const chunk of reply.data as AsyncIterable<Uint8Array>) {
        tail = Buffer.concat([tail, chunk]).subarray(-maxBytes);
      }
    } catch (error) {
      throw classify(error, this.remote.host, this.#token);
    }
    return tail.toString();
  }

  #urlOf(route: Read, parameters: Parameters): string {
    const { owner, repo } = this.remote;
    const template: string = must(READS[route], "such route");
    return this.#octokit.request.endpoint(template, { ...plain(parameters), owner, repo }).url;
  }

  async #page<Value>(
    url: string,
    schema: z.ZodType<Value>,
    cache?: ReplyCache,
    afresh = false,
  ): Promise<{ value: Value; next: string | null; changed: boolean }> {
    const known = afresh ? undefined : cache?.find(url);
    const reply = await this.#send(`GET ${url}`, { headers: known ? { "if-none-match": known.etag } : {} });
    if (known && reply.status === 304) {
      cache?.keep(url, known);
      return { value: known.value as Value, next: known.next, changed: false };
    }
    const value = this.#parse(schema, reply.data);
    const next = /<([^<>]+)>;\s*rel="next"/.exec(String(reply.headers.link))?.[1] ?? null;
    if (reply.headers.etag) cache?.keep(url, { etag: String(reply.headers.etag), value, next });
    return { value, next, changed: true };
  }

  async #send(route: string, options: Record<string, unknown>): Promise<Reply> {
    const reply: Reply = await this.#octokit.request(route, options).catch((error: { response?: Reply }) => {
      if (error.response?.status === 304) return error.response;
      throw classify(error, this.remote.host, this.#token);
    });
    this.#nowMs = Date.parse(String(reply.headers.date)) || Date.now();
    return reply;
  }

  #parse<Value>(schema: z.ZodType<Value>, data: unknown): Value {
    const result = schema.safeParse(data);
    if (result.success) return result.data;
    const [issue] = result.error.issues;
    throw this.#nonsense(`a reply that OMS cannot read (${issue?.path.join(".")}: ${issue?.message})`);
  }

  #nonsense(what: string): GitHubError {
    return outageError(this.remote.host, `it sent ${what}`);
  }
}

function plain(parameters: Parameters): Parameters {
  const name = OVERRIDES.find((override) => override in parameters);
  if (name) throw new Error(`Broken invariant: a request parameter named ${name}`);
  return parameters;
}
