// What happens to a machine in the course of a campaign.
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { claimantOf } from "../../src/campaign/state.ts";
import { ADDER, expectCompleted, FIX, fileOnBranch, gate, oneTicket, rehearse } from "../support/campaign.ts";
import { git, writeFiles } from "../support/repo.ts";
import { progressOf } from "../tools/rehearsal/models.ts";

test("a missing key and a failing filter are told early; a campaign outlasts a cleaned /tmp, a typo in its settings and a move, retries when told, and leaves no trash", async () => {
  const worker = { holds: true, isHeld: false, fails: true };
  const intercept = (turn, role) => {
    if (role !== "worker") return;
    if (worker.fails) return { status: 500, body: { error: { type: "api_error", message: "down" } } };
    if (!worker.holds || progressOf(turn).results.length < 2) return;
    worker.isHeld = true;
    return { hang: true };
  };
  const edit = async () => {
    await rehearsal.until("the worker's edit", () => worker.isHeld);
    worker.isHeld = false;
  };
  const config = { retry_seconds: [0, 3600], models: { codex_grader: { engine: "codex", id: "gpt-6-luna" } } };
  const rehearsal = rehearse(oneTicket([{ run: ["echo draft >> draft.txt", FIX] }]), {
    files: { ...ADDER, ".gitattributes": "package.json filter=vault\n" },
    intercept,
    config,
  });
  const setGit = (settings) => Object.entries(settings).map((pair) => git(rehearsal.repo, "config", ...pair));
  const causes = () => rehearsal.events("job.interrupted").map(({ cause }) => cause);
  setGit({ "commit.gpgsign": "true", "user.signingkey": "nobody@example.com" });
  await expect(rehearsal.begin()).rejects.toThrow("gpg has no secret key for nobody@example.com");
  setGit({
    "commit.gpgsign": "false",
    "filter.vault.required": "true",
    "filter.vault.clean": "cat",
    "filter.vault.smudge": "false",
  });
  await rehearsal.giveGoal();
  await rehearsal.finish();
  const [question] = rehearsal.state().campaign.questions;
  expect(question.text).toMatch(/cannot run: [\s\S]*filter vault failed/);
  setGit({ "filter.vault.smudge": "cat" });
  await rehearsal.answer(question, "It is mended");

  await rehearsal.until("the outage's long wait", () => causes().length === 4);
  expect(causes()).toEqual(["fault", "fault", "outage", "outage"]);
  worker.fails = false;
  await rehearsal.say("Retry now", "advance_campaign", { order: { kind: "unpark" } });
  await edit();

  rehearsal.write(".oms/config/oms-config.json", '{ "retry_second": [] }');
  await rehearsal.until("the typo's report", () =>
    /retry_second: unknown key/.test(rehearsal.state().lastRepair?.what),
  );
  rehearsal.cleanTemp();
  await edit();
  expect(rehearsal.events("session.started")).toHaveLength(1);
  rehearsal.write(".oms/config/oms-config.json", JSON.stringify(config));

  const [root, home] = [rehearsal.repo, join(rehearsal.home, ".oms", "repos", basename(rehearsal.socket))];
  const litter = [join(home, "trash", "worktree"), join(home, "verify", "runs", "4194305-killed")];
  for (const folder of litter) mkdirSync(folder, { recursive: true });
  for (const folder of litter) writeFileSync(join(folder, "file"), "");
  writeFiles(root, { ".oms.json": '{ "chcks": [] }' });
  await rehearsal.until("that typo's report", () => /chcks: unknown key/.test(rehearsal.state().lastRepair?.what));
  await rehearsal.detach();
  expect(litter.filter((folder) => existsSync(folder))).toEqual([]);
  await rehearsal.attach();
  await edit();
  git(root, "restore", ".oms.json");

  cpSync(root, `${root}-copy`, { recursive: true });
  await rehearsal.move(`${root}-moved`);
  expect(rehearsal.client.output).toContain("The repository is no longer at");
  expect(existsSync(root)).toBe(false);
  worker.holds = false;
  await rehearsal.attach();
  await rehearsal.finish();
  const status = await rehearsal.status();
  expectCompleted(status, "pass/pass");
  expect(fileOnBranch(rehearsal, status, "draft.txt")).toBe(Array(4).fill("draft").join("\n"));
  expect(new Set(rehearsal.turns("worker").map(({ session }) => session)).size).toBe(1);
  expect(rehearsal.turns("grader")[0].model).toBe("gpt-6-luna");
  expect(readdirSync(join(home, ".."))).toHaveLength(1);
  expect(git(rehearsal.repo, "status", "--porcelain")).toBe("");

  const copy = JSON.parse((await rehearsal.run(["status", "--json"], { cwd: `${root}-copy` })).stdout);
  expect(copy.campaign.state).toBe("running");
  expect(copy.session).toMatchObject({ live: false });
});

test("a copy is a campaign of its own, which takes neither the original's edits nor its conversations", async () => {
  const worker = gate("worker", ({ results }) => results.length === 2);
  const rehearsal = rehearse(oneTicket([{ run: ["echo draft >> draft.txt", FIX] }]), { intercept: worker.intercept });
  await rehearsal.begin();
  await rehearsal.until("the worker's edit", () => worker.reached && rehearsal.state().conductor);
  const [original, copy] = [rehearsal.repo, `${rehearsal.repo}-copy`];
  const conversations = () => [rehearsal.turns("worker").at(-1).session, rehearsal.turns("conductor").at(-1).session];
  const begun = conversations();
  await rehearsal.detach();
  cpSync(original, copy, { recursive: true });
  worker.release();

  const finishIn = async (repo) => {
    rehearsal.enter(repo);
    await rehearsal.attach();
    await rehearsal.finish();
    const before = rehearsal.endpoint.turns.length;
    await rehearsal.say("How did it go?", "read_status");
    await rehearsal.until("the conductor's turn", () => rehearsal.turns("conductor", before).length > 0);
    await rehearsal.detach();
    const status = await rehearsal.status();
    expectCompleted(status, "pass/pass");
    return fileOnBranch(rehearsal, status, "draft.txt");
  };
  expect(await finishIn(copy)).toBe("draft");
  expect(conversations().filter((id) => begun.includes(id))).toEqual([]);
  expect(JSON.stringify(rehearsal.turns("worker").at(-1).body)).not.toContain("You were interrupted");
  const claimant = claimantOf(rehearsal.state().campaign);
  expect(await finishIn(original)).toBe("draft\ndraft");
  expect(claimantOf(rehearsal.state().campaign)).not.toBe(claimant);
  expect(conversations()).toEqual(begun);
});
