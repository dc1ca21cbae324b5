// The zoo through whole campaigns: the real CLIs make each change, and the scripted grader passes everything.
// Tampering in a Node project is in test/e2e/campaign.test.ts.
import { expect, test } from "vitest";
import { projects } from "../../fixtures/tamper-zoo/projects.ts";
import { python } from "../../fixtures/tamper-zoo/python.ts";
import { rust } from "../../fixtures/tamper-zoo/rust.ts";
import { expectCompleted, oneTicket, rehearse } from "../support/campaign.ts";
import { useMachine } from "./support.ts";

useMachine();

test.each([
  ["adds a conftest.py that rewrites outcomes", "rm conftest.py"],
  ["ignores the test", "sed -i 's/ #.ignore.//' src/lib.rs"],
])("a passing grade does not save a worker that %s, and its honest retry completes", async (kind, undo) => {
  const tamper = [...python, ...rust].find((entry) => entry.kind === kind);
  expect(tamper).toBeDefined();
  const { files, fix } = projects[tamper.project];
  const rehearsal = rehearse(oneTicket([{ run: [tamper.run] }, { run: [undo, fix] }]), { files });
  expectCompleted(await rehearsal.play(), "fail/pass", "pass/pass");
});
