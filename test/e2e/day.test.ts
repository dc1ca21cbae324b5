import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FIX, fileOnBranch, rehearse } from "../support/campaign.ts";
import { BLUE, png, RED } from "../support/images.ts";
import { git, writeFiles } from "../support/repo.ts";
import { progressOf } from "../tools/rehearsal/models.ts";
import { scriptSchema } from "../tools/rehearsal/script.ts";

const SPEC = "The sum of two numbers never throws.";
const LESSON = "The tests import from the root folder.";
const FIRST =
  "Make add() add, as @docs/spec.md and ~/sketch.png say. See @docs/gone.md and @~/wrong.md, not '~/db.yml'";
const SECOND = "Now also handle the empty case";
const THIRD = "Write the licence";

const plan = (key, criterion, attempts, more = {}) =>
  scriptSchema.parse({ goal: key, tickets: [{ key, criteria: [criterion], attempts }], ...more });

test("a day: attachments, a question, a changed criterion, queued goals, a kill and a follow-up", async () => {
  const draft = { run: ["echo draft > draft.txt"] };
  const questions = [{ question: "What of strings?", default: "Join them." }];
  const scripts = {
    first: plan("sum", "It adds.", [draft], { questions }),
    changed: plan("sum", "It adds negative numbers.", [draft, { run: [FIX], lessons: [LESSON] }]),
    second: plan("empty", "No argument gives 0.", [{ run: ["echo 0 > empty.txt"] }]),
  };
  scripts.second.tickets[0].lane = "long";
  const waits = new Set();
  // The first worker stops once it has written its draft, the second until the kill, and the last goal's advisor for good.
  const intercept = (turn, role) => {
    const { number, results, assignment } = progressOf(turn);
    const { campaign } = rehearsal.state();
    if (campaign?.goal === SECOND) Object.assign(rehearsal.script, scripts.second);
    const isWorking = role === "worker" && campaign.goal !== SECOND && results.length === 2;
    const again = number === 1 && !assignment.includes("TAKEN-BACK") ? " again" : "";
    const name = role === "advisor" && campaign.goal === THIRD ? "third" : isWorking && `attempt ${number}${again}`;
    if (!name || !assignment || waits.has(name)) return;
    waits.add(name);
    return { hang: true };
  };
  const rehearsal = rehearse(scripts.first, { intercept });
  const { repo, home, bin } = rehearsal;
  writeFiles(repo, { "docs/spec.md": SPEC });
  rehearsal.write("sketch.png", png(RED));
  rehearsal.write("db.yml", "ONLY-MENTIONED");
  rehearsal.write("wrong.md", "TAKEN-BACK");
  rehearsal.write("goal.txt", `\ufeff${FIRST}\r\n`);
  // Claude asks this program for the clipboard.
  rehearsal.write("clipboard", png(BLUE));
  const clipboard = `case "$*" in *TARGETS*) echo image/png;; *image/png*) cat '${home}/clipboard';; *) exit 1;; esac`;
  writeFileSync(join(bin, "xclip"), `#!/bin/sh\n${clipboard}\n`, { mode: 0o755 });
  const told = (text) => rehearsal.until(text, () => JSON.stringify(rehearsal.turns("conductor")).includes(text));
  const isIdle = () =>
    rehearsal.until("the turn's end", async () => !/esc to interrupt/.test(await rehearsal.screen()));

  const args = ["--goal-file", join(home, "goal.txt")];
  await rehearsal.attach({ args });
  await told("Not attached: docs/gone.md. There is no such file.");
  await told("What of strings?");
  await isIdle();
  // The advisor has run although the offer is still open.
  await rehearsal.until("the offer", async () =>
    /1\. \S+sketch.png\s+2\. \S+db.yml\s+OMS asks/.test(await rehearsal.screen("question")),
  );
  await rehearsal.typeInPrompt("1");
  await rehearsal.until("the choice", () => rehearsal.events("attachment.decided").length > 0);
  rehearsal.client.write("\x16");
  await rehearsal.until("the pasted image", async () => (await rehearsal.screen()).includes("[Image #1]"));
  await rehearsal.answer(rehearsal.state().campaign.questions[0], " Refuse strings, like this");

  await rehearsal.until("the draft", () => waits.has("attempt 1"));
  await rehearsal.until("the criteria", async () => (await rehearsal.screen("board")).includes("1. It adds."));
  await rehearsal.say("Take back the wrong file", "advance_campaign", {
    order: { kind: "remove_attachment", attachment: "~/wrong.md" },
  });
  await told("Removed: ~/wrong.md");
  await isIdle();
  const beforeRemoval = rehearsal.endpoint.turns.findLastIndex((turn) =>
    JSON.stringify(turn.body).includes("TAKEN-BACK"),
  );
  await rehearsal.until("a new conversation", () => waits.has("attempt 1 again"));
  Object.assign(rehearsal.script, scripts.changed);
  await rehearsal.say("It must add negative numbers too", "advance_campaign", { order: { kind: "replan" } });
  await rehearsal.until("the second worker", () => waits.has("attempt 2"));
  await rehearsal.say(SECOND, "accept_goal", { start_from: "last_result" });
  await told("The goal is queued");
  await isIdle();
  await rehearsal.say(THIRD, "accept_goal");
  await rehearsal.until("the queue", () => rehearsal.state().waiting.length === 2);
  const { stdout } = await rehearsal.run(["status"]);
  for (const text of ["1. It adds negative numbers.", "Attached: docs/spec.md", SECOND]) expect(stdout).toContain(text);

  // The same command resumes, and adds no goal. What was attached is evidence, and no longer the file.
  await rehearsal.kill();
  writeFiles(repo, { "docs/spec.md": "Something else." });
  await rehearsal.attach({ args });
  await rehearsal.until("the third goal", () => rehearsal.state().campaign.goal === THIRD && waits.has("third"));
  expect(rehearsal.events("campaign.accepted").map(({ goal }) => goal)).toEqual([FIRST, SECOND, THIRD]);
  expect(rehearsal.events("campaign.ended").map(({ ending }) => ending)).toEqual(["completed", "completed"]);

  const sent = (from) => JSON.stringify(rehearsal.endpoint.turns.slice(from).map(({ body }) => body));
  expect(beforeRemoval).toBeGreaterThan(0);
  expect(sent(beforeRemoval + 1).includes("TAKEN-BACK")).toBe(false);
  expect(sent(0).includes("ONLY-MENTIONED")).toBe(false);

  const requests = (role, goal) =>
    rehearsal
      .turns(role)
      .filter((turn) => new RegExp(`## Goal\\s+\`+\\n${goal.slice(0, 10)}`).test(progressOf(turn).assignment));
  const last = (role, goal) => {
    const turn = requests(role, goal).at(-1);
    return {
      assignment: progressOf(turn).assignment,
      images: [RED, BLUE].filter((image) => JSON.stringify(turn.body).includes(image)),
    };
  };
  for (const role of ["advisor", "worker", "grader"]) {
    for (const goal of [FIRST, SECOND]) {
      const { assignment, images } = last(role, goal);
      expect(images, `${role}: ${goal}`).toEqual([RED, BLUE]);
      for (const text of [SPEC, "What of strings?", "Refuse strings", "It must add negative numbers too"])
        expect(assignment, `${role}: ${goal}`).toContain(text);
    }
    const { assignment } = last(role, SECOND);
    expect(assignment).toMatch(/The last goal[\s\S]*builds on this one[\s\S]*holds its result[\s\S]*Make add\(\) add/);
    expect(assignment).toMatch(/- It adds negative numbers\.[\s\S]*A scripted change/);
    expect(assignment.includes(LESSON)).toBe(role === "advisor");
  }
  const [asking] = requests("advisor", FIRST);
  expect(progressOf(asking).assignment).toContain("Not attached: docs/gone.md");
  expect(asking.schema.required).toContain("questions");
  expect(last("advisor", FIRST).assignment).toMatch(/wants this plan changed[\s\S]*1\. It adds\.\n/);
  expect(rehearsal.events("grade.given")[0].grade.criteria).toMatchObject([{ criterion: "It adds negative numbers." }]);
  expect(last("advisor", THIRD).assignment).toMatch(/background[\s\S]*does not descend[\s\S]*empty case/);
  expect(last("advisor", THIRD).assignment).not.toContain(SPEC);
  expect(JSON.stringify(rehearsal.turns("conductor"))).not.toContain(SPEC);

  const { previous } = rehearsal.state();
  const files = ["add.js", "draft.txt", "empty.txt"].map((path) =>
    fileOnBranch(rehearsal, { campaign: previous }, path),
  );
  expect(files).toEqual(["export const add = (a, b) => a + b;", "draft", "0"]);
  expect(git(repo, "rev-parse", `${previous.branch}^`)).toBe(rehearsal.events("branch.moved")[0].commit);
  expect(readFileSync(join(repo, ".oms/notes.md"), "utf8")).toContain(LESSON);
  expect(git(repo, "status", "--porcelain")).toBe("?? docs/");
  // The conductor was given each result's branch, although the next goal had started.
  for (const { id } of rehearsal.events("campaign.accepted").slice(0, 2)) await told(`-${id}`);
});
