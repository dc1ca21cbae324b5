import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readPlan } from "../../src/verify/plan.ts";
import { ADDER, expectCompleted, FIX, gate, lastSeenBy, oneTicket, rehearse } from "../support/campaign.ts";
import { git, tempFolder } from "../support/repo.ts";

const kindsAsked = (rehearsal) => rehearsal.events("question.asked").map(({ question }) => question.kind);

test("the advisor's plan and a missing secret each take one yes, which the conductor cannot give, across a kill, and are left as a .oms.json", async () => {
  const secret = "hunter2-not-for-the-journal";
  const { ".oms.json": _, ...files } = ADDER;
  files["run-tests.sh"] = `echo "using $TILL_TOKEN"\n: "\${TILL_TOKEN:?is not set}"\nnode --test\n`;
  const script = {
    ...oneTicket([{ run: [FIX] }]),
    plan: { checks: [{ run: "sh run-tests.sh" }] },
    env: { TILL_TOKEN: secret },
  };
  const rehearsal = rehearse(script, { files });
  await rehearsal.begin();
  await rehearsal.finish();
  const [question] = rehearsal.state().campaign.questions;
  await rehearsal.say("true", "advance_campaign", { order: { kind: "answer", question: question.id, agreed: true } });
  // A wake may arrive in the same turn, and the conductor then answers that and never prints the refusal.
  const isRefusal = ({ role, text }) => role === "tool" && text.includes("Refused: only the operator");
  const wasRefused = ({ messages }) => messages.some(isRefusal);
  await rehearsal.until("the refusal", () => rehearsal.turns("conductor").some(wasRefused));
  expect(rehearsal.events("job.requested").map(({ kind }) => kind)).toEqual(["propose"]);
  await rehearsal.kill();
  await rehearsal.attach({ awaitGreeting: false });
  rehearsal.answers.push("yes", "yes");
  await rehearsal.finish();

  const status = await rehearsal.status();
  expectCompleted(status, "pass/pass");
  expect(kindsAsked(rehearsal)).toEqual(["proposal", "needs"]);
  expect(JSON.stringify([rehearsal.events(), rehearsal.endpoint.turns])).not.toContain(secret);
  expect(git(rehearsal.repo, "status", "--porcelain")).toBe("");
  const kept = tempFolder();
  copyFileSync(join(rehearsal.repo, status.campaign.keep_settings.split(" ")[1]), join(kept, ".oms.json"));
  expect(await readPlan(kept)).toEqual(rehearsal.state().campaign.plan);
});

test("the operator corrects the checks while a worker runs, and it costs no attempt", async () => {
  const files = { ...ADDER, ".oms.json": '{ "checks": [{ "name": "test", "run": "false" }] }' };
  const worker = gate("worker");
  const script = { ...oneTicket([{ run: [FIX] }]), plan: { checks: [{ run: "node --test" }] }, answers: ["yes"] };
  const rehearsal = rehearse(script, { files, intercept: worker.intercept, config: { claude_only: true } });
  await rehearsal.begin();
  await rehearsal.until("the worker", () => worker.reached);
  await rehearsal.say("Use the real tests", "advance_campaign", { order: { kind: "checks" } });
  await rehearsal.until("the wish to count", () => rehearsal.events("checks.disputed").length > 0);
  worker.release();
  await rehearsal.finish();

  expectCompleted(await rehearsal.status(), "pass/pass");
  expect(kindsAsked(rehearsal)).toEqual(["proposal"]);
  expect(rehearsal.events("baseline.recorded")).toHaveLength(2);
  expect(lastSeenBy(rehearsal, "proposer").assignment).toContain("Use the real tests");
});
