import { Tree } from "../workspace/tree.ts";
import { baseline } from "./baseline.ts";
import type { Context } from "./context.ts";
import { planDigest } from "./plan.ts";
import type { Verification, VerifyRequest } from "./results.ts";

export async function verify(context: Context, request: VerifyRequest): Promise<Verification> {
  const tree = await Tree.read(context.git, request.candidate);
  const { checks, failures, excerpt, cannotStart } = await baseline(
    context,
    tree,
    await Tree.read(context.git, request.base),
    "candidate",
  );
  const problems = cannotStart
    ? [cannotStart]
    : failures.filter((id) => !request.waived.includes(id)).map((id) => `The check ${id} failed.`);
  if (context.plan.checks.length === 0) problems.push("The plan has no check.");
  return {
    commit: tree.commit,
    tree: tree.id,
    planDigest: planDigest(context.plan),
    verdict: problems.length > 0 ? "fail" : "pass",
    checks,
    problems,
    excerpt,
    sealedChanges: [],
    approval: null,
    flaky: [],
    redGreen: null,
    notes: [...context.notes, "The tests were not sealed, and no census was taken."],
  };
}
