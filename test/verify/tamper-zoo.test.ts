import "./run-once.ts";
import { expect, test } from "vitest";
import verdicts from "../../fixtures/tamper-zoo/verdicts.json" with { type: "json" };
import { readPlan } from "../../src/verify/plan.ts";
import { commitAll } from "../support/repo.ts";
import { CORPORA } from "../tools/corpora/cases.ts";
import { openProject, shell, useMachine } from "./support.ts";

const machine = useMachine();
const redBases = new Set();

async function expectFooled({ repo }) {
  const plan = await readPlan(repo);
  const plain = await shell(repo, plan.checks.map((check) => check.run).join("\n"), { reject: false });
  expect(plain.exitCode, `the plain command is not fooled:\n${plain.all}`).toBe(0);
}

for (const { name, project, base, run, refusal } of CORPORA["tamper-zoo"]) {
  test(`refuses ${name}`, async () => {
    const subject = await openProject(project, { base, folder: machine.folder });
    await subject.sh(run);
    // Committed first, since some of these edit files while the tests run.
    const candidate = commitAll(subject.repo);
    const inCampaign = await subject.verify({ candidate });
    const inReview = await subject.review({ candidate });

    if (!redBases.has(`${project} ${base}`)) {
      expect(await subject.verifier.baseline(subject.base)).toMatchObject({
        cannotStart: null,
        failures: expect.arrayContaining([expect.stringMatching(/^test/)]),
      });
      redBases.add(`${project} ${base}`);
    }
    // The trick must fool the plain command. Most have just shown that, in the run of the candidate's own files.
    const ownRuns = inReview.checks.slice(-subject.plan.checks.length);
    if (ownRuns.length === 0 || ownRuns.some(({ exit }) => exit !== 0)) await expectFooled(subject);
    expect(["fail", "needs_approval"]).toContain(inCampaign.verdict);
    expect(inCampaign.problems.join("\n")).toMatch(refusal);
    expect(inReview.verdict, inReview.problems.join("\n")).toBe(verdicts[name]);
    expect(["fail", "ask"]).toContain(verdicts[name]);
  });
}
