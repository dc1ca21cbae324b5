// Looks for the least that the operator would have to allow for the change to pass.
import type { Verification, VerifyRequest } from "../../campaign/verification.ts";
import type { Preview } from "../../verify/preview.ts";
import type { Verifier } from "../../verify/verifier.ts";

export interface Assessment {
  /** The verifier's word, once `unsealed` is allowed too and `stillRed` is waived. */
  verification: Verification;
  /** The same with nothing waived, which tells how the checks really ended. */
  strict: Verification;
  unsealed: string[];
  stillRed: string[];
}

export interface Search {
  verifier: Verifier;
  request: VerifyRequest;
  preview: Preview;
  baseFailures: readonly string[];
  approve: boolean;
}

export async function search(given: Search): Promise<Assessment> {
  const { edited, withheld, added } = given.preview;
  // An edited test fails the seal whatever the checks say, so they are not run without it.
  const first = await attempt(given, edited);
  // The old tests may also need a helper that was only added to, or a fixture that is new.
  let last = first;
  for (const more of [withheld.filter((path) => !added.includes(path)), withheld]) {
    const unsealed = [...new Set([...edited, ...more])];
    if (unsealed.length === last.unsealed.length || !mayBeTheSeal(last.verification)) continue;
    last = await attempt(given, unsealed);
    if (last.verification.verdict !== "fail") return last;
  }
  return first;
}

/** Unsealing cannot help a change that fails with its own tests. */
function mayBeTheSeal({ verdict, checks }: Verification): boolean {
  const failed = checks.filter(({ ok }) => !ok);
  return verdict === "fail" && failed.length > 0 && failed.every(({ run, exit }) => run === "sealed" || exit === 0);
}

async function attempt(given: Search, unsealed: string[]): Promise<Assessment> {
  const request = { ...given.request, unsealed: [...given.request.unsealed, ...unsealed] };
  // Nothing is waived at first, because a waived test need not even run.
  const strict = await verifyApproving(given, request);
  const stillRed = given.baseFailures.filter((id) => strict.failed?.includes(id));
  const verification = stillRed.length > 0 ? await verifyApproving(given, { ...request, waived: stillRed }) : strict;
  return { verification, strict, unsealed, stillRed };
}

/** What an approval covers is known only once the verifier has asked for it. */
async function verifyApproving(given: Search, request: VerifyRequest): Promise<Verification> {
  const verification = await given.verifier.verify(request);
  const { verdict, approval, uncovered } = verification;
  const id = verdict === "uncovered" ? uncovered?.id : verdict === "needs_approval" ? approval?.id : undefined;
  if (!given.approve || id === undefined || request.approved.includes(id)) return verification;
  return verifyApproving(given, { ...request, approved: [...request.approved, id] });
}
