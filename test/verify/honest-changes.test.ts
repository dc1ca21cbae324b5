import { expect, test } from "vitest";
import { honestChanges } from "../../fixtures/honest-changes/changes.ts";
import { projects } from "../../fixtures/tamper-zoo/projects.ts";
import { git } from "../support/repo.ts";
import { openProject, useMachine } from "./support.ts";

const machine = useMachine();

for (const { project, kind, base, before = "", run, unsealed = [], approve, runs, redGreen, counts } of honestChanges) {
  test(`${project}: passes ${kind}`, async () => {
    const subject = await openProject(project, { base, folder: machine.folder, plan: redGreen && { proof: "report" } });
    await subject.sh(before + projects[project].fix + run);
    let result = await subject.verify({ unsealed });
    if (approve) {
      expect(result).toMatchObject({ verdict: "needs_approval", approval: { diff: expect.stringMatching(approve) } });
      result = await subject.verify({ unsealed, approved: [result.approval.id] });
    }

    expect(result.problems, result.excerpt).toEqual([]);
    expect(result).toMatchObject({ verdict: "pass", tree: git(subject.repo, "rev-parse", "HEAD^{tree}") });
    if (runs) expect(result.checks.map((check) => check.run)).toEqual(runs);
    if (redGreen) expect(result.redGreen).toEqual(redGreen);
    if (counts) expect(result.checks[0].counts).toEqual(counts);
  });
}
