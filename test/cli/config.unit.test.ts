import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/config.ts";
import { packagePath } from "../../src/platform/package.ts";
import { tempFolder } from "../support/repo.ts";

const shipped = JSON.parse(readFileSync(packagePath("config/oms-config.json"), "utf8"));

function load(content) {
  const path = join(tempFolder(), "oms-config.json");
  writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return loadConfig(path);
}

test("the shipped file gives seven attended subscription roles, and is the same as no file", () => {
  expect(Object.values(shipped.roles).map((role) => [role.unattended_eligible, role.allow_overage_credits])).toEqual(
    Array(7).fill([false, false]),
  );
  expect(load(shipped)).toEqual(loadConfig(join(tempFolder(), "absent.json")));
  expect(load(shipped)).toMatchObject({ deadline_hours: 24, poll_seconds: 60, watchdog_minutes: 15, warnings: [] });
});

test("a version 2 file with only the roster loads", () => {
  const { version, credit_billed_allowed, models, roles } = shipped;
  expect(load({ version, credit_billed_allowed, models, roles })).toEqual(load(shipped));
});

test.each([
  ["a BOM, CRLF, comments and trailing commas", '\ufeff{\r\n  // mine\r\n  "deadline_hours": 2, /* two */\r\n}\r\n'],
  ["UTF-16", Buffer.from('\ufeff{ "deadline_hours": 2 }', "utf16le")],
])("%s", (_, content) => {
  expect(load(content).deadline_hours).toBe(2);
});

test("a role may be given another model, and extras are warned about and inert", () => {
  const config = load({
    models: { big: { engine: "codex", id: "gpt-6-sol", reasoning_effort: "high" }, spare: { anything: true } },
    roles: { "oms.grader.codex": { model_id: "models.big" }, "oms.night-shift": { unattended_eligible: true } },
  });
  expect(config.models["oms.grader.codex"]).toEqual({ id: "gpt-6-sol", effort: "high" });
  expect(Object.keys(config.models)).toEqual(Object.keys(shipped.roles));
  expect(config.warnings).toEqual([
    expect.stringContaining("oms.night-shift"),
    expect.stringContaining("models.spare"),
  ]);
});

test.each([
  [{ deadline_hour: 2 }, /oms-config\.json has a mistake:\s+deadline_hour: unknown key.*"deadline_hours"/],
  [{ github: { shared_que: true } }, /github\.shared_que.*"shared_queue"/],
  [{ credit_billed_allowed: true }, /never spends credits/],
  [{ roles: { "oms.conductor": { unattended_eligible: true } } }, /oms\.conductor.*unattended_eligible.*false/],
  [{ roles: { "oms.conductor": { modelid: "x" } } }, /modelid.*"model_id"/],
  [
    { roles: { "oms.conductor": { model_id: "models.claude_opsu" } } },
    /no model "claude_opsu"[\s\S]*models\.claude_opus/,
  ],
  [{ roles: { "oms.conductor": { model_id: "models.codex_goal" } } }, /codex_goal\.engine: must be "claude"/],
  [{ models: { codex_goal: { engine: "codex", id: "x", reasoning_effort: "hard" } } }, /reasoning_effort.*"high"/],
  [{ models: { claude_opus: { engine: "claude", id: "--print" } } }, /claude_opus\.id/],
  [{ allowed_domains: ["https://example.com"] }, /allowed_domains\[0\]: expected a host name/],
  ['{\n  "deadline_hours": 2\n  "poll_seconds": 3\n}', /not valid JSON at line 3/],
])("%j is refused", (content, message) => {
  expect(() => load(content)).toThrow(message);
});
