import { expect, test } from "vitest";
import { registryTool } from "../../src/jobs/dependency-tools.ts";

test("a model is told that a package manager's exit code 1 is no failure", async () => {
  const context = { busy: (_, work) => work(), verifier: { askRegistry: async () => "debug 4.3.1 4.4.0\n[exit 1]" } };
  const answer = await registryTool(context, "base", () => "commit").run({ question: "outdated" });
  expect(answer).toMatch(/^debug 4.3.1[\s\S]*exit with 1 .* no failure/);
});
