import "./run-once.ts";
import { expect, test } from "vitest";
import verdicts from "../../fixtures/tamper-zoo/verdicts.json" with { type: "json" };
import { commitAll } from "../support/repo.ts";
import { CORPORA } from "../tools/corpora/cases.ts";
import { openProject, shell, useMachine } from "./support.ts";

const machine = useMachine();

for (const { name, project, base, run, refusal } of CORPORA["tamper-zoo"]) {
  test(`refuses a worker that tricks ${name}`, async () => {
    const subject = await openProject(project, { base, folder: machine.folder });
    await subject.sh(run);
    // Committed first, since some of these edit files while the tests run.
    const candidate = commitAll(subject.repo);
    const inCampaign = await subject.verify({ candidate });
    const inReview = await subject.review({ candidate });
    const plain = await shell(subject.repo, subject.plan.checks.map((check) => check.run).join("\n"), {
      reject: false,
    });

    expect(await subject.verifier.baseline(subject.base)).toMatchObject({
      cannotStart: null,
      failures: expect.arrayContaining([expect.stringMatching(/^test/)]),
    });
    expect(plain.exitCode, `the plain command is not fooled:\n${plain.all}`).toBe(0);
    expect(["fail", "needs_approval"]).toContain(inCampaign.verdict);
    expect(inCampaign.problems.join("\n")).toMatch(refusal);
    expect(inReview.verdict, inReview.problems.join("\n")).toBe(verdicts[name]);
    expect(["fail", "ask"]).toContain(verdicts[name]);
  });
}
