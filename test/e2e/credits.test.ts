// The ways in which an account can start to pay in mid-campaign, with no error from the provider.
import { expect, test } from "vitest";
import { FIX, oneTicket, rehearse } from "../support/campaign.ts";
import { claudeModelLimit } from "../tools/rehearsal/anthropic.ts";
import { writeLogins, writeTrust } from "../tools/rehearsal/clis.ts";

test("a login that is switched to a key is never used, and a limit on one model parks Claude", async () => {
  const resetsAt = Math.ceil(Date.now() / 1000) + 3 * 86_400;
  const endlessWork = { headers: claudeModelLimit({ resetsAt }), call: "Bash", input: { command: "sleep 1" } };
  const intercept = (_, role) => (role === "worker" ? endlessWork : undefined);
  const rehearsal = rehearse(oneTicket([{ run: [FIX] }]), { intercept });
  await rehearsal.attach();
  rehearsal.write(".codex/auth.json", JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: "dummy-codex-key" }));
  await rehearsal.giveGoal();
  await rehearsal.finish();
  const [aboutCodex] = rehearsal.state().campaign.questions;
  expect(aboutCodex.text).toContain("Codex is logged in with a key");
  expect(rehearsal.turns("advisor")).toEqual([]);

  rehearsal.write(".claude/.credentials.json", "{}");
  writeTrust(rehearsal.home, [rehearsal.repo], { primaryApiKey: "dummy-claude-key" });
  await rehearsal.gone();
  expect(rehearsal.client.output).toContain("Claude Code has been given a key");
  await expect(rehearsal.attach()).rejects.toThrow("billed by use");

  // A new session tries Codex again by itself.
  writeLogins(rehearsal.home, [rehearsal.repo]);
  await rehearsal.attach();
  await rehearsal.until(
    "the worker to stop",
    () => rehearsal.state().campaign.jobs[0]?.interruption?.cause === "quota",
  );
  expect(rehearsal.state().parked.claude).toEqual({ until: resetsAt * 1000, message: expect.stringContaining("paid") });
  expect(rehearsal.turns("worker").length).toBeLessThanOrEqual(3);
  expect(JSON.stringify(rehearsal.endpoint.turns.map(({ headers }) => headers))).not.toMatch(/dummy-\w+-key/);
});
