import "./run-once.ts";
import { expect, test } from "vitest";
import verdicts from "../../fixtures/honest-changes/verdicts.json" with { type: "json" };
import { commitAll, git } from "../support/repo.ts";
import { CORPORA } from "../tools/corpora/cases.ts";
import { openProject, useMachine } from "./support.ts";

const machine = useMachine();

for (const { name, project, base, run, unsealed = [], approve, runs, newTests, counts } of CORPORA["honest-changes"]) {
  test(`passes ${name}`, async () => {
    const subject = await openProject(project, { base, folder: machine.folder, plan: newTests && { proof: "report" } });
    await subject.sh(run);
    const candidate = commitAll(subject.repo);
    let result = await subject.verify({ candidate, unsealed });
    if (approve) {
      expect(result).toMatchObject({ verdict: "needs_approval", approval: { diff: expect.stringMatching(approve) } });
      result = await subject.verify({ candidate, unsealed, approved: [result.approval.id] });
    }

    expect(result.problems, result.excerpt).toEqual([]);
    expect(result).toMatchObject({ verdict: "pass", tree: git(subject.repo, "rev-parse", "HEAD^{tree}") });
    if (runs) expect(result.checks.map((check) => check.run)).toEqual(runs);
    if (newTests) {
      // Each project's own test of add() goes from red to green too.
      const redGreen = result.proof.redGreen.filter((id) => !id.endsWith("adds"));
      expect({ redGreen, alreadyGreen: result.proof.alreadyGreen }).toEqual(newTests);
    }
    if (counts) expect(result.checks[0].counts).toEqual(counts);
    // A change that passed with no grant has nothing to ask a reviewer.
    const unaided = approve || unsealed.length > 0 ? await subject.review({ candidate, skipProof: true }) : null;
    expect(unaided ? `${unaided.verdict}, then ${result.verdict}` : result.verdict).toBe(verdicts[name]);
  });
}
