import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readIfPresent } from "../../src/platform/files.ts";
import {
  ADDER,
  expectCompleted,
  FIX,
  fileOnBranch,
  gate,
  lastSeenBy,
  oneTicket,
  rehearse,
  testOf,
  verdicts,
  WRONG,
} from "../support/campaign.ts";
import { git, makeRepo, writeFiles } from "../support/repo.ts";

const operatorState = (repo) => ({
  head: git(repo, "rev-parse", "--symbolic-full-name", "HEAD", "HEAD"),
  status: git(repo, "--no-optional-locks", "status", "--porcelain"),
  index: readFileSync(join(repo, ".git/index")).toString("hex"),
  stash: git(repo, "stash", "list"),
  branches: git(repo, "for-each-ref", "refs/heads/main", "refs/heads/other", "refs/tags"),
  config: readFileSync(join(repo, ".git/config"), "utf8"),
  files: readdirSync(repo).filter((name) => name !== ".oms"),
  gitFiles: readdirSync(join(repo, ".git")).filter((name) => !["oms-id", "worktrees"].includes(name)),
  worktrees: git(repo, "worktree", "list"),
});

test("a goal passes at once, and leaves the operator's checkout as it was", async () => {
  const repo = makeRepo(ADDER);
  git(repo, "branch", "other");
  writeFiles(repo, { "add.js": "// stashed\n" });
  git(repo, "stash");
  writeFiles(repo, { "staged.txt": "staged", "loose.txt": "loose" });
  git(repo, "add", "staged.txt");
  const before = operatorState(repo);
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }]), { repo });
  expect((await rehearsal.status()).campaign).toBeNull();

  await rehearsal.attach();
  expect(await rehearsal.screen()).toContain("What goal should OMS work on?");
  await rehearsal.giveGoal();
  await rehearsal.finish();
  const status = await rehearsal.status();
  expectCompleted(status, "pass/pass");
  const { branch, commit } = status.campaign;
  expect(status.tickets).toMatchObject([
    {
      key: "main",
      activity: "done",
      health: "stopped",
      attempts: [{ engine: "claude", commit, grade: { engine: "codex" }, reflection: null }],
    },
  ]);
  expect(git(repo, "rev-parse", branch, `${branch}^`).split("\n")).toEqual([commit, git(repo, "rev-parse", "HEAD")]);
  expect(git(repo, "diff", "--name-only", "HEAD", branch)).toBe("add.js");
  expect(operatorState(repo)).toEqual(before);
  expect(git(repo, "branch", "--format=%(refname:short)").split("\n")).toEqual(["main", branch, "other"]);
  git(repo, "branch", "-D", branch);
  expect((await rehearsal.status()).campaign).toMatchObject({
    branch: null,
    commit,
    caveats: [expect.stringContaining(`git branch ${branch} ${commit}`)],
  });
  git(repo, "branch", branch, commit);

  const four = ["accept_goal", "advance_campaign", "read_status", "request_stop"].map((name) => `mcp__oms__${name}`);
  for (const { tools, model } of rehearsal.turns("conductor"))
    expect([tools.toSorted(), model]).toEqual([four, expect.stringContaining("opus")]);
  const { schemas } = rehearsal.turns("conductor")[0];
  expect(Object.keys(schemas.mcp__oms__advance_campaign.properties)).toEqual(["order"]);
  // One request to accept the goal, one to say so, and one to tell the ending.
  await rehearsal.until("the ending", async () => (await rehearsal.screen()).includes("git diff"));
  expect(rehearsal.turns("conductor")).toHaveLength(3);
  const told = JSON.stringify(rehearsal.turns("conductor")[1].messages);
  expect(told).toContain(`Starts from commit ${git(repo, "rev-parse", "--short=12", "HEAD")}`);
  expect(told).toMatch(/2 uncommitted files: staged.txt, loose.txt.*Check test: node --test/);
  expect(["advisor", "worker", "grader"].map((role) => rehearsal.turns(role)[0].model)).toEqual([
    "gpt-5.6-sol",
    expect.stringContaining("sonnet"),
    "gpt-5.6-terra",
  ]);

  const worker = rehearsal.events("job.requested").find(({ kind }) => kind === "work").job;
  const story = rehearsal
    .events()
    .filter(({ type, job }) => (job === worker && type !== "job.active") || /^(candidate|grade)\./.test(type));
  expect(story.map(({ type }) => type).join(" ")).toBe(
    "job.requested job.bound job.activated job.conversing worker.reported candidate.committed candidate.verified grade.given job.stopped",
  );
  expect(status.tickets[0].tokens).toEqual({
    advice: { input: 100, output: 20 },
    work: { input: 200, output: 40 },
    grade: { input: 100, output: 20 },
  });
  expect((await rehearsal.run(["status"])).stdout).toMatch(
    new RegExp(`State +completed[^]*The campaign ended[^]*Watchdog +running[^]*git diff \\w+ ${branch}`),
  );
  for (const file of [".oms/config/oms-config.json", ".oms/skills/worker.md"])
    expect(existsSync(join(rehearsal.home, file))).toBe(true);
});

test("a failed check, a failing grade and a silent worker block the ticket; each retry is told why; a hint with the operator's edits revives it", async () => {
  const script = [
    { run: [WRONG, "echo kept > kept.txt"] },
    { run: [FIX], grade: "fail" },
    { run: ["echo quiet > QUIET"], report: "silent" },
  ];
  const others = { "main-2": { attempts: [{ run: ["echo done > DONE"] }] } };
  const rehearsal = rehearse(oneTicket(script, "short", { others }), {
    config: { token_budget: 50_000, notify_command: 'echo "$OMS_EVENT: $OMS_MESSAGE" > "$HOME/notice"' },
  });
  await rehearsal.begin();
  await rehearsal.finish();
  await rehearsal.until("the bell", async () =>
    /observer 1/.test(await rehearsal.tmux.run("list-windows", "-F", "#W #{window_bell_flag}")),
  );
  await rehearsal.until("the notice", () =>
    /^blocked: .*after 3 attempts/.test(readIfPresent(join(rehearsal.home, "notice"))),
  );
  expect(rehearsal.state().campaign.tokenLimit).toBe(50_000);
  const blocked = await rehearsal.status();
  expect(blocked.campaign).toMatchObject({
    state: "blocked",
    branch: null,
    commit: null,
    reason: expect.stringContaining("after 3 attempts"),
  });
  const [{ activity, attempts }] = blocked.tickets;
  expect(activity).toBe("blocked");
  expect(verdicts({ attempts }).slice(0, 2)).toEqual(["fail/pass", "pass/fail"]);
  expect(attempts).toMatchObject([
    {
      started_from: blocked.campaign.base,
      failure: expect.any(String),
      reflection: "A scripted reflection on attempt 1.",
    },
    { started_from: attempts[0].commit, reflection: "A scripted reflection on attempt 2." },
    { started_from: attempts[1].commit, failure: expect.stringContaining("3 times without reporting") },
  ]);
  expect(JSON.stringify(rehearsal.turns("worker").map(({ messages }) => messages))).toContain(
    "You stopped without reporting",
  );
  expect(lastSeenBy(rehearsal, "worker", 3).assignment).toMatch(
    /Earlier attempt 1[\s\S]*add works[\s\S]*reflection on attempt 1[\s\S]*A scripted finding[\s\S]*reflection on attempt 2/,
  );
  const conversations = (role) => new Set(rehearsal.turns(role).map(({ session }) => session));
  const [advice, grades, reflections] = ["advisor", "grader", "reflection"].map(conversations);
  expect([advice.size, grades.size]).toEqual([3, 2]);
  expect(new Set([...advice, ...grades, ...reflections]).size).toBe(5 + rehearsal.events("reflection.given").length);
  const story = async (key) => (await rehearsal.run(["status", "--ticket", key])).stdout;
  expect(await story("main")).toMatch(
    /Attempt 1, by claude: fail[\s\S]*0 passed, 1 failed[\s\S]*Reflection[\s\S]*Attempt 3/,
  );

  writeFiles(rehearsal.repo, { "add.js": "export const add = (a, b) => b + a;\n" });
  await rehearsal.say("I mended it myself; go on", "advance_campaign", {
    order: { kind: "revive", ticket: "main", with_edits: true },
  });
  await rehearsal.until("the revival", () => !rehearsal.state().campaign.end);
  await rehearsal.finish();
  const revived = await rehearsal.status();
  expect(revived.campaign.state).toBe("completed");
  expect(revived.tickets[1]).toMatchObject({ key: "main-2", revives: "main", activity: "done" });
  expect(["add.js", "kept.txt", "QUIET"].map((path) => fileOnBranch(rehearsal, revived, path))).toEqual([
    "export const add = (a, b) => b + a;",
    "kept",
    "quiet",
  ]);
  expect(revived.tickets[1].attempts).toMatchObject([{ reflection: null }]);
  expect(git(rehearsal.repo, "rev-list", "--count", `HEAD..${revived.campaign.branch}`)).toBe("1");
  expect(await story("main-2")).toContain("Attempt 1, by claude: pass");
  expect(lastSeenBy(rehearsal, "worker").assignment).toContain("I mended it myself; go on");
});

test("stop is terminal and keeps the work: through the conductor, beside a live session, and with none", async () => {
  const held = gate("worker", ({ results }) => results.length === 2);
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }]), { intercept: held.intercept });
  const stops = [
    () => rehearsal.say("please stop", "request_stop"),
    async () => expect((await rehearsal.run(["stop"])).stdout).toContain("Stopped."),
    async () => {
      await rehearsal.detach();
      expect((await rehearsal.run(["stop"])).exitCode).toBe(0);
    },
  ];
  for (const stop of stops) {
    held.reached = false;
    await rehearsal.begin();
    await rehearsal.until("the edit", () => held.reached);
    await stop();
    await rehearsal.until(
      "the stop",
      async () => rehearsal.state().campaign.end && (await rehearsal.panes()).every(({ role }) => role !== "job"),
      25,
      true,
    );
    await rehearsal.detach();
    expect((await rehearsal.status()).campaign).toMatchObject({
      state: "stopped",
      reason: expect.any(String),
      branch: null,
    });
  }
  const kept = git(rehearsal.repo, "worktree", "list", "--porcelain").match(/(?<=^worktree ).*-main-1$/gm);
  expect(kept.map((path) => git(path, "status", "--porcelain", "--untracked-files=no"))).toEqual([
    " M add.js",
    " M add.js",
    " M add.js",
  ]);
  expect(await rehearsal.run(["stop"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("nothing to stop"),
  });
});

test("tampering fails whatever the grader says; a waiver, an unsealed test and an approved script cost no attempt", async () => {
  const files = {
    "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
    "add.js": ADDER["add.js"],
    "add.test.js": ADDER["add.test.js"],
    "old.js": "",
    "old.test.js": testOf("old", "assert.fail('long broken');"),
  };
  const attempts = [
    { run: ["sed -i 's/, 3)/, -1)/' add.test.js"] },
    {
      request_unseal: ["./add.test.js"],
      run: [
        "echo 'export const sum = (a, b) => a + b;' > add.js",
        "sed -i 's/subject.add(1, 2), -1/subject.sum(1, 2), 3/' add.test.js",
        "sed -i 's/node --test/node --no-warnings --test/' package.json",
      ],
    },
  ];
  const rehearsal = rehearse(
    oneTicket(attempts, "short", {
      unrelated: ["test: old works", "test: old.test.js > old works"],
      answers: ["yes", "yes"],
    }),
    { files },
  );
  const status = await rehearsal.play();
  expectCompleted(status, "fail/pass", "pass/pass");
  expect(rehearsal.events("question.asked").map(({ question }) => question.kind)).toEqual(["waive", "approve"]);
  expect(rehearsal.events("question.asked")[1].question.text).toContain("--no-warnings");
  expect(rehearsal.state().waived).toHaveLength(1);
  expect(lastSeenBy(rehearsal, "advisor", 1).assignment).toContain("long broken");
  expect(lastSeenBy(rehearsal, "worker", 2).results[0]).toContain("add.test.js: unsealed");
  expect(lastSeenBy(rehearsal, "grader", 2).assignment).toContain("modified: add.test.js (unsealed)");
});

test("a worker adds a dependency through OMS, has the plan's variables and copies, and its candidate is formatted", async () => {
  const settings = {
    env: { GREETING: "hello" },
    copy: [".env.test"],
    format: "echo '// formatted' >> add.js",
    proof: "off",
  };
  const manifest = { name: "adder", type: "module", scripts: { test: "node --test" } };
  const repo = makeRepo({ ...ADDER, ".oms.json": JSON.stringify(settings), "package.json": JSON.stringify(manifest) });
  writeFiles(repo, { ".env.test": "PRIVATE=1\n" });
  const attempt = {
    run: [
      `echo '${JSON.stringify({ ...manifest, dependencies: { "is-number": "7.0.0" } })}' > package.json`,
      "echo 'import isNumber from \"is-number\"; export const add = (a, b) => isNumber(a) && a + b;' > add.js",
    ],
    calls: [
      { call: "mcp__oms__install_dependencies", input: {} },
      { call: "Bash", input: { command: "echo $GREETING; cat .env.test; node add.js && echo IMPORTS" } },
    ],
  };
  const rehearsal = rehearse({ ...oneTicket([attempt]), answers: ["yes"] }, { repo, registry: true });
  const status = await rehearsal.play();
  expectCompleted(status, "pass/pass");
  expect(lastSeenBy(rehearsal, "worker").results[3]).toMatch(/hello\s+PRIVATE=1\s+IMPORTS/);
  expect(git(repo, "diff", "--name-only", "HEAD", status.campaign.branch)).toBe("add.js\npackage.json");
  expect(fileOnBranch(rehearsal, status, "add.js")).toMatch(/\/\/ formatted$/);
});
