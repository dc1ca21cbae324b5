import { createRequire } from "node:module";
import { inspect } from "node:util";
import { schema, validate } from "@octokit/graphql-schema";
import { expect, test } from "vitest";
import { z } from "zod";
import { connect } from "../../src/github/client.ts";
import { QUERIES, READS, WRITES } from "../../src/github/routes.ts";
import { problem } from "../tools/rehearsal/github/api.ts";
import { setUp } from "./setup.ts";

const read = (github) => github.get("repository", {}, z.object({ name: z.string() }));
const failureOf = (promise) => promise.then(expect.unreachable, (error) => error);

test("a read outlasts a brief 5xx and a lost reply, and a lasting 5xx is an outage", async () => {
  const { hub, github } = await setUp();
  hub.fault("outage");
  hub.fault("lost_reply");
  expect(await read(github)).toEqual({ name: "repo" });
  hub.fault("outage", { times: 3 });
  await expect(read(github)).rejects.toMatchObject({
    kind: "outage",
    problem: expect.stringContaining("Server Error"),
  });
});

test("a write is never retried", async () => {
  const { hub, github } = await setUp();
  hub.fault("lost_reply");
  const write = (await connect(github.remote)).write(
    "addComment",
    { issue_number: hub.addIssue(), body: "Once" },
    z.unknown(),
  );
  await expect(write).rejects.toMatchObject({ kind: "outage" });
  expect(hub.comments(1)).toHaveLength(1);
});

test.each([
  ["rate_limit", { seconds: 1800 }, 1800],
  ["secondary_limit", { seconds: 90 }, 90],
  ["reply", { reply: problem(403, "You have exceeded a secondary rate limit.") }, 60],
])("%s says when to come back, though GitHub's clock is a day ahead", async (kind, options, seconds) => {
  const { hub, github } = await setUp();
  hub.advanceClock(86_400_000);
  hub.fault(kind, options);
  const before = Date.now();
  const error = await failureOf(read(await connect(github.remote)));
  expect(error).toMatchObject({ kind: "rate_limit", problem: expect.stringContaining("rate limit") });
  expect(error.untilMs).toBeGreaterThanOrEqual(before + seconds * 1000);
  expect(error.untilMs).toBeLessThanOrEqual(Date.now() + (seconds + 1) * 1000);
  expect(hub.requests).toHaveLength(1);
});

test("a write that was submitted too quickly is a limit, and no other failed validation blames the token", async () => {
  const { hub, github } = await setUp();
  const write = (body) => failureOf(github.write("addComment", { issue_number: hub.addIssue(), body }, z.unknown()));
  hub.fault("too_quickly");
  expect(await write("Hi")).toMatchObject({ kind: "rate_limit", untilMs: expect.any(Number) });
  expect(await write("x".repeat(70_000))).toMatchObject({ kind: "refused", fix: expect.not.stringContaining("token") });
});

test("GraphQL's limit, which comes with status 200, is a limit too", async () => {
  const { hub, github } = await setUp();
  hub.fault("reply", { reply: { body: { errors: [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }] } } });
  await expect(github.query("edits", { number: 1 }, z.unknown())).rejects.toMatchObject({ kind: "rate_limit" });
});

test("a revoked token asks for a login at once, and shows in no error and no dump of the client", async () => {
  const { hub, github } = await setUp();
  hub.fault("reply", { reply: problem(403, `Not for ${hub.token}`) });
  const refusal = await failureOf(read(github));
  expect(refusal).toMatchObject({ kind: "refused", status: 403 });
  hub.revokeToken();
  const error = await failureOf(read(github));
  expect(error).toMatchObject({ kind: "login", message: expect.stringMatching(/Bad credentials\nRun: gh auth login/) });
  expect(hub.requests).toHaveLength(2);
  expect(inspect([refusal, error, github], { depth: null }) + JSON.stringify(github)).not.toContain(hub.token);
});

test("a reply that is not GitHub's, or a link to another server, is an outage", async () => {
  const { hub, github } = await setUp();
  hub.fault("reply", { reply: { raw: "<html>Sign in to the network</html>" } });
  await expect(github.query("edits", { number: 1 }, z.unknown())).rejects.toMatchObject({ kind: "outage" });
  hub.fault("reply", { reply: { body: [], headers: { link: `<${hub.logsUrl}/1>; rel="next"` } } });
  await expect(github.list("issues", {}, z.array(z.unknown()))).rejects.toThrow(/a link to another server/);
});

test("the client can write comments and draft pull requests, and nothing else", async () => {
  const { hub, github } = await setUp();
  expect(Object.values(READS).filter((route) => !route.startsWith("GET "))).toEqual([]);
  expect(Object.values(WRITES).map((route) => route.replace("/repos/{owner}/{repo}", ""))).toEqual([
    "POST /pulls",
    "POST /issues/{issue_number}/comments",
    "PATCH /issues/comments/{comment_id}",
    "DELETE /issues/comments/{comment_id}",
  ]);
  await expect(github.write("PUT /repos/owner/repo/pulls/1/merge", {}, z.unknown())).rejects.toThrow(/no such route/);
  await expect(github.write("addComment", { method: "PUT" }, z.unknown())).rejects.toThrow(/named method/);
  expect(hub.requests).toEqual([]);
  hub.commit("oms/a", { a: "a" });
  await github.write("openDraft", { head: "oms/a", base: "main", title: "A", body: "", draft: false }, z.unknown());
  expect(hub.pulls()).toMatchObject([{ draft: true }]);
});

test.each(Object.keys(QUERIES))("the GraphQL operation %s is a query that GitHub's schema accepts", (name) => {
  expect(QUERIES[name]).toMatch(/^query /);
  expect(validate(QUERIES[name])).toEqual([]);
});

test("the loopback's GraphQL replies are what GitHub's schema makes of them", async () => {
  const { buildClientSchema, graphql } = createRequire(import.meta.resolve("@octokit/graphql-schema"))("graphql");
  const { hub, github } = await setUp();
  const issue = hub.addIssue();
  hub.edit(issue, { body: "Edited" });
  const pull = hub.addPull({ branch: "oms/a", body: `Closes #${issue}` });
  hub.review(pull, { comments: [{ path: "add.js", body: "Rename" }] });
  const judge = { schema: buildClientSchema(schema.json), typeResolver: () => "User" };
  for (const [name, source] of Object.entries(QUERIES)) {
    const data = await github.query(name, { number: name === "threads" ? pull : issue }, z.unknown());
    const variableValues = hub.requests.at(-1).body.variables;
    expect(await graphql({ ...judge, source, variableValues, rootValue: data })).toEqual({ data });
  }
});

test("the loopback notices a request or a reply that breaks GitHub's description", async () => {
  const { hub, github } = await setUp();
  await github.get("issues", { state: "ajar", colour: "red" }, z.unknown());
  hub.fault("reply", { reply: { body: { name: "repo" } } });
  await read(github);
  await fetch(`${hub.apiUrl}/repos/owner/repo/pulls/1/merge`, { method: "PUT" });
  const expected = [
    /state: .* allowed values/,
    /no parameter colour/,
    /the reply: .* required/,
    /unknown request: PUT/,
  ];
  expect(hub.violations.splice(0)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});
