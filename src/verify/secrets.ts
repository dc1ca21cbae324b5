// The secret scan, as a part of every verification.
import type { Verification, VerifyRequest } from "../campaign/verification.ts";
import { describeFindings, scanCommits } from "../secrets/scan.ts";
import type { Git } from "../workspace/git.ts";

type Findings = Required<Pick<Verification, "problems" | "places">>;

export async function secretsIn(git: Git, { base, candidate, scanned = [] }: VerifyRequest): Promise<Findings> {
  const secrets = await scanCommits(git, { from: [base, ...scanned], to: candidate });
  if (secrets.length === 0) return { problems: [], places: [] };
  const problem = `The candidate holds what looks like a secret:\n${describeFindings(secrets)}`;
  return { problems: [problem], places: secrets.map(({ where, line }) => ({ problem, path: where, line })) };
}

/** A secret fails the candidate, whatever the checks say. They still run, so that one attempt can mend both. */
export async function withSecretScan(
  git: Git,
  request: VerifyRequest,
  verify: () => Promise<Verification>,
): Promise<Verification> {
  const { problems, places } = await secretsIn(git, request);
  const verification = await verify();
  if (problems.length === 0) return verification;
  return {
    ...verification,
    verdict: "fail",
    problems: [...problems, ...verification.problems],
    places: [...places, ...(verification.places ?? [])],
  };
}
