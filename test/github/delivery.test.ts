import { execa } from "execa";
import { expect, test } from "vitest";
import { commentOnce } from "../../src/github/comments.ts";
import { openDraft } from "../../src/github/drafts.ts";
import { pullText } from "../../src/github/pull-text.ts";
import { READS, WRITES } from "../../src/github/routes.ts";
import { problem } from "../tools/rehearsal/github/api.ts";
import { dummyToken } from "./secrets.ts";
import { bundle, READY, REPORT, setUp } from "./setup.ts";

const CREATE = /POST .*pulls$/;

async function start() {
  const { hub, github } = await setUp();
  hub.addIssue(READY);
  hub.commit("oms/a", { "add.js": "a + b\n" });
  const open = (report = {}, base = "main") =>
    openDraft(github, { branch: "oms/a", base, report: { ...REPORT, ...report } });
  return { hub, github, open };
}

test("opens one draft that closes its issue and shows the evidence, and never a second", async () => {
  const { hub, open } = await start();
  const pull = await open({
    proof: ["Proven."],
    caveats: ["Slow."],
    criteria: ["It adds. (met)"],
    unsealed: ["test/add.test.js"],
    notes: ["Lint is waived."],
  });
  expect(pull).toEqual({ number: 2, url: `${hub.url}/pull/2`, state: "open" });
  expect(hub.pulls()).toMatchObject([{ draft: true, base: "main", branch: "oms/a", title: "Make add() add" }]);
  expect(hub.pulls()[0].body.split(/\n+/).slice(0, -1)).toEqual([
    "<!-- oms:issue 1 -->",
    "Closes #1",
    "## Proof",
    "- Proven.",
    "## Caveats",
    "- Slow.",
    "## Summary",
    "> It subtracted.",
    "## Checks",
    "- test: pass (12 passed, 0 failed, 1 skipped)",
    "## Grade",
    "- pass, from codex: It adds.",
    "## Acceptance criteria",
    "- It adds. (met)",
    "## Attempts",
    "- Attempt 1, by claude: passed",
    "## Unsealed files",
    "- test/add.test.js",
    "## Notes",
    "- Lint is waived.",
  ]);
  expect(await open()).toEqual(pull);
  hub.close(2);
  expect(await open()).toEqual({ ...pull, state: "closed" });
  expect(hub.pulls()).toHaveLength(1);
});

test("a reply lost after the pull request was made", async () => {
  const { hub, open } = await start();
  hub.fault("lost_reply", { on: CREATE });
  expect((await open()).number).toBe(2);
  expect(hub.requests.filter(({ route }) => CREATE.test(route))).toHaveLength(1);
});

test("a duplicate's 422 gives the pull request that got there first", async () => {
  const { hub, open } = await start();
  hub.fault("none", { on: CREATE, before: () => hub.addPull({ branch: "oms/a", draft: true }) });
  expect((await open()).number).toBe(2);
  expect(hub.requests.map(({ status }) => status)).toContain(422);
  hub.fault("reply", { on: /GET .*pulls$/, times: 2, reply: { body: [] } });
  await expect(open()).rejects.toMatchObject({ kind: "outage" });
  expect(hub.pulls()).toHaveLength(1);
});

test("where drafts are refused, or anything else is, it says so and opens nothing", async () => {
  const { hub, open } = await start();
  await expect(open({}, "gone")).rejects.toMatchObject({
    kind: "refused",
    problem: expect.stringContaining("base invalid"),
  });
  hub.fault("reply", { on: CREATE, reply: problem(503, "Unavailable") });
  await expect(open()).rejects.toMatchObject({ kind: "outage" });
  hub.settings.drafts = false;
  await expect(open()).rejects.toMatchObject({ kind: "refused", fix: expect.stringContaining("only drafts") });
  expect(hub.pulls()).toEqual([]);
});

test("other people's words stay text in every field", async () => {
  const { github } = await start();
  const words =
    "Fixes #7, fixes GH-8, closes https://github.com/o/r/issues/9 @admin &#64;a\n## Checks\n<img src=x> ![a](b) ``` \x1b[2J";
  const { title, body } = await pullText(github, {
    title: words,
    issue: null,
    summary: words,
    checks: [{ name: words, ok: false, counts: null }],
    grade: { engine: words, verdict: words, reason: words },
    attempts: [{ engine: words, outcome: words }],
    unsealed: [words],
    notes: [words],
    proof: [words],
    caveats: [words],
    criteria: [words],
  });
  for (const text of [title, body]) expect(text).not.toMatch(/#\d|GH-\d|:\/\/|\/issues\/|@\w|\[2J/);
  expect(title).not.toContain("\n");
  expect(body).not.toMatch(/(?<!\\)[<`[&]/);
  expect(body.match(/^(> )?## Checks/gm)).toHaveLength(1);
});

test("a report of any size fits GitHub's limits, and keeps every section", async () => {
  const { hub, open } = await start();
  const many = (item) => Array.from({ length: 300 }, () => item);
  const long = "<@a\n".repeat(1000);
  await open({
    title: long,
    summary: long.repeat(50),
    checks: many({ name: long, ok: true, counts: null }),
    grade: { ...REPORT.grade, reason: "<".repeat(9000) },
    attempts: many({ engine: "claude", outcome: long }),
    unsealed: many(long),
    notes: many(long),
    proof: many(long),
    caveats: many(long),
    criteria: many(long),
  });
  const [{ body }] = hub.pulls();
  expect(body.match(/^## /gm)).toHaveLength(9);
  expect(body).toContain("- pass, from codex");
  expect(body).toMatch(/… and 29\d others/);
});

test("a part of the text that holds a secret is withheld, and the rest is sent", async () => {
  const { hub, open } = await start();
  await open({ title: `Use ${dummyToken()}`, notes: [`Logged in with ${hub.token}`] });
  const [{ title, body }] = hub.pulls();
  expect(title).toMatch(/Withheld/);
  expect(body).toMatch(/It subtracted[\s\S]*## Notes\n\n- \(Withheld/);
});

test("a blocked ticket leaves one comment, despite a lost reply and a stranger's copy of the marker", async () => {
  const { hub, github } = await start();
  const say = (issue, text = "It failed.\n\n@all") =>
    commentOnce(github, { issue, key: "c1 t1", lead: "OMS gave up.", text });
  hub.fault("lost_reply", { on: /POST/ });
  await expect(say(1)).rejects.toMatchObject({ kind: "outage" });
  expect(await say(1)).toContain("#issuecomment-");
  expect(hub.comments(1)).toMatchObject([
    { body: expect.stringMatching(/OMS gave up\.\n\n> It failed\.\n> \n> @\u2060all$/) },
  ]);
  hub.comment(hub.addIssue(), hub.comments(1)[0].body, "stranger");
  await say(2, dummyToken());
  expect(hub.comments(2)[1].body).toMatch(/Withheld/);
});

test("killed at each step, a delivery resumes to one push, one draft and one comment, by allowed requests alone", async () => {
  const { hub, local, commit } = await setUp();
  const program = await bundle("test/github/deliver.ts");

  // Reads change nothing, so every kill leaves the world as it is just before a write, or just after one.
  const writes = [
    [/POST .*comments/, 0],
    [/POST git-receive/, 0],
    [CREATE, 0],
    [/POST .*comments/, 1],
    [/DELETE/, 0],
  ];
  for (const [on, skip] of writes) {
    for (const kind of ["outage", "lost_reply"]) {
      const issue = hub.addIssue(READY);
      const job = { gitDir: local.gitDir, commit: commit({ issue: `${issue}` }), branch: `oms/${issue}` };
      const args = [program, JSON.stringify({ ...job, report: { ...REPORT, issue } })];
      const victim = execa(process.execPath, args, { detached: true, reject: false });
      hub.fault(kind, { on, skip, after: () => process.kill(-victim.pid, "SIGKILL") });
      expect((await victim).signal).toBe("SIGKILL");
      await execa(process.execPath, args);
      expect(hub.head(job.branch)).toBe(job.commit);
      expect(hub.pulls().filter(({ branch }) => branch === job.branch)).toMatchObject([{ draft: true }]);
      expect(hub.comments(issue)).toMatchObject([{ body: expect.stringContaining("Delivered.") }]);
    }
  }
  const allowed = [...Object.values(READS), ...Object.values(WRITES)];
  const others = hub.requests.filter(
    ({ route }) => !allowed.includes(route) && !/ git-(upload|receive)-pack$/.test(route),
  );
  expect(others).toEqual([]);
  expect(hub.requests.filter(({ route, status }) => route === "POST git-receive-pack" && status === 200)).toHaveLength(
    10,
  );
  expect(
    hub
      .git("for-each-ref", "--format=%(refname)")
      .replace(/^refs\/heads\/oms\/\d+$/gm, "")
      .trim(),
  ).toBe("refs/heads/main");
});
