// The scan for secrets and for files that are too large, as a part of every verification.
import type { Plan, Verification, VerifyRequest } from "../../campaign/verification.ts";
import { limitsOf } from "../../sandbox/limits.ts";
import { describeFindings, scanCommits } from "../../secrets/scan.ts";
import type { Git } from "../../workspace/git.ts";

type Findings = Required<Pick<Verification, "problems" | "places">>;

export async function secretsIn(
  git: Git,
  { base, candidate, scanned = [] }: VerifyRequest,
  plan: Plan,
): Promise<Findings> {
  const found = await scanCommits(
    git,
    { from: [base, ...scanned], to: candidate },
    limitsOf(plan).file_mb * 1024 * 1024,
  );
  const secrets = found.filter(({ scanner }) => scanner !== "oms");
  const problem = `The candidate holds what looks like a secret:\n${describeFindings(secrets)}`;
  const places = found.map(({ scanner, rule, where: path, line }) =>
    scanner === "oms"
      ? {
          problem: `${path} is ${rule}. Delete it, or keep it in Git LFS. The limit is "file_mb" under "limits" in .oms.json.`,
          path,
          line: null,
        }
      : { problem, path, line },
  );
  return { problems: [...new Set(places.map((place) => place.problem))], places };
}

/** A secret fails the candidate, whatever the checks say. They still run, so that one attempt can mend both. */
export async function withSecretScan(
  git: Git,
  request: VerifyRequest,
  plan: Plan,
  verify: () => Promise<Verification>,
): Promise<Verification> {
  const { problems, places } = await secretsIn(git, request, plan);
  const verification = await verify();
  if (problems.length === 0) return verification;
  return {
    ...verification,
    verdict: "fail",
    problems: [...problems, ...verification.problems],
    places: [...places, ...(verification.places ?? [])],
  };
}
