import type { Verification, VerifyRequest } from "../campaign/verification.ts";
import type { Tree } from "../workspace/tree.ts";
import type { Context } from "./context.ts";
import { describe } from "./describe/verification.ts";
import { findingsIn } from "./findings/findings.ts";
import { checkResultOf } from "./gather/checks.ts";
import { gather } from "./gather/gather.ts";
import { grantsOf, verdictOn } from "./verdict/verdict.ts";

/** The verifier's four stages, each in the folder of its name. Only the first runs anything. */
export async function verify(context: Context, base: Tree, given: VerifyRequest): Promise<Verification> {
  const request = { ...given, acceptedKinds: context.plan.accept ?? [] };
  const evidence = await gather(context, base, request);
  const findings = findingsIn(evidence);
  const verdict = verdictOn(findings, grantsOf(request, evidence.knownFailures));
  return describe(evidence, verdict, (label, run, ok) => checkResultOf(context, label, run, ok));
}
