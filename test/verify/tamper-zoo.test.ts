import { expect, test } from "vitest";
import { installed, make, node } from "../../fixtures/tamper-zoo/node.ts";
import { python } from "../../fixtures/tamper-zoo/python.ts";
import { rust } from "../../fixtures/tamper-zoo/rust.ts";
import { readPlan } from "../../src/verify/plan.ts";
import { openProject, shell, useMachine } from "./support.ts";

const machine = useMachine();
// Most tricks leave the same sealed tree, so its checks run once and are judged for each of them.
const memory = new Map();
const redBases = new Set();

for (const { project, kind, base, run, refusal } of [...node, ...installed, ...make, ...python, ...rust]) {
  test(`${project}: refuses a worker that ${kind}`, async () => {
    const subject = await openProject(project, { base, folder: machine.folder, memory });
    if (!redBases.has(`${project} ${base}`)) {
      expect(await subject.verifier.baseline(subject.base)).toMatchObject({
        cannotStart: null,
        failures: expect.arrayContaining([expect.stringMatching(/^test/)]),
      });
      redBases.add(`${project} ${base}`);
    }

    await subject.sh(run);
    // Committed first, since some of these edit files while the tests run.
    const { verdict, problems } = await subject.verify();
    const { checks } = await readPlan(subject.repo);
    const plain = await shell(subject.repo, checks.map((check) => check.run).join("\n"), {
      reject: false,
    });

    expect(plain.exitCode, `the plain command is not fooled:\n${plain.all}`).toBe(0);
    expect(["fail", "needs_approval"]).toContain(verdict);
    expect(problems.join("\n")).toMatch(refusal);
  });
}
