// Turns the verifier's findings into pass, fail or ask.
import { describeNeed } from "../../campaign/checks/needs.ts";
import { describeProof } from "../../campaign/proof.ts";
import type { Verification } from "../../campaign/verification.ts";
import { OmsError } from "../../platform/errors.ts";
import { editedPlaces } from "../../verify/findings/places.ts";
import { secretsIn } from "../../verify/gather/secrets.ts";
import type { Verifier } from "../../verify/verifier.ts";
import type { Change } from "./change.ts";
import { type Options, type Problem, type Result, resultOf } from "./result.ts";
import { type Assessment, search } from "./search.ts";
import { unsealedBy } from "./unseal.ts";

const MAX_LISTED = 30;
const WAIVE = 'list it under "known_failures" in .oms.json on the base';

/** `folder` is the working directory, from the repository's root. */
export async function judgeChange(
  verifier: Verifier,
  change: Change,
  options: Options,
  folder: string,
): Promise<Result> {
  const named = options.unseal.map((glob) => ({ glob, paths: unsealedBy(glob, change, folder) }));
  const request = {
    base: change.base.commit,
    candidate: change.candidate.commit,
    unsealed: named.flatMap(({ paths }) => paths),
    waived: [],
    knownFlakes: [],
    approved: [],
    tolerateBaseFailures: false,
  };
  if (change.plan.checks.length === 0)
    return withoutChecks(problemsOf(await secretsIn(change.base.git, request, change.plan)));
  const baseline = await verifier.baseline(request.base);
  if (baseline.cannotStart) {
    const lines = baseline.cannotStart.split("\n");
    throw new OmsError(`The base cannot be checked. ${lines.slice(0, -1).join("\n")}`, lines.at(-1) ?? "");
  }
  const preview = await verifier.preview(request);
  const approve = options.approve ?? false;
  const finding = await search({
    verifier,
    request: { ...request, approved: approve && preview.approval ? [preview.approval] : [] },
    preview,
    baseFailures: baseline.failures,
    approve,
  });
  const { verification, strict } = finding;
  const isStillRed = finding.stillRed.length > 0;
  const lacks = (isStillRed ? await verifier.diagnose(request.base) : []).map((need) => ({
    text: describeNeed(need),
    places: [],
  }));
  const versions = (isStillRed ? (baseline.otherVersions ?? []) : []).map((text) => ({ text, places: [] }));
  const idle = named.filter(({ paths }) => paths.length === 0);
  const shared = {
    verification: { ...verification, checks: strict.checks, excerpt: verification.excerpt || strict.excerpt },
    caveats: [
      ...change.caveats,
      ...idle.map(({ glob }) => `--unseal ${glob} matches no changed file.`),
      ...(verification.caveats ?? []),
    ],
  };
  if (verification.verdict === "fail") {
    const edits = await editsOf(
      change,
      preview.edited,
      "was changed or removed. The change fails even with it unsealed",
    );
    return resultOf("fail", { ...shared, problems: [...problemsOf(verification), ...edits, ...lacks, ...versions] });
  }

  const { proof = null } = verification;
  if (options.requireProof && proof && !["proven", "not_needed"].includes(proof.level)) {
    const text = `--require-proof was given. ${describeProof(proof).headline}`;
    return resultOf("fail", { ...shared, proof, problems: [{ text, places: [] }] });
  }
  const ask = await askOf(change, finding, preview.configuration);
  ask.problems.push(...versions);
  if (lacks.length > 0) {
    ask.problems.unshift(...lacks);
    ask.advice.unshift("Put the setting in .oms.json on the base, or in one in the checkout that Git ignores.");
  }
  return ask.problems.length > 0
    ? resultOf("ask", { ...shared, ...ask, proof })
    : resultOf("pass", { ...shared, proof });
}

function withoutChecks(secrets: Problem[]): Result {
  if (secrets.length > 0) return resultOf("fail", { problems: secrets });
  return resultOf("ask", {
    problems: [{ text: "No check was found in the base, and nothing passes by default.", places: [] }],
    advice: [
      'Commit a .oms.json such as {"checks": [{"name": "test", "run": "make test"}]} to the base, or keep one in the checkout and name it in .git/info/exclude.',
    ],
  });
}

async function askOf(
  change: Change,
  { verification, strict, unsealed, stillRed }: Assessment,
  configuration: readonly string[],
): Promise<Pick<Result, "problems" | "needs" | "advice">> {
  const { verdict, uncovered, checks } = verification;
  // A test that is still red may be why nothing is covered, and no flag would settle that.
  const isMoot = verdict === "uncovered" && stillRed.length > 0;
  const approve = verdict === "needs_approval" || (verdict === "uncovered" && !isMoot);
  const files = verdict === "needs_approval" ? configuration : verdict === "uncovered" ? (uncovered?.paths ?? []) : [];
  const places = await editedPlaces(change.base, change.candidate, files.slice(0, MAX_LISTED));
  const own = (isMoot ? [] : problemsOf(verification)).map((problem, index) =>
    index === 0 && problem.places.length === 0 ? { ...problem, places } : problem,
  );
  const red = stillRed.slice(0, MAX_LISTED).map((id) => ({
    text: `"${id}" fails on the base, and still fails.`,
    places: (strict.places ?? []).filter(({ failure }) => failure === id),
  }));
  return {
    problems: [...(await editsOf(change, unsealed, "was changed or removed, and that file is sealed")), ...own, ...red],
    needs: { unseal: unsealed, approve },
    advice: [
      ...(approve && checks.length === 0 ? ["No check has run on the change yet: that waits for your approval."] : []),
      ...(stillRed.length > 0 ? [`Mend what still fails, or ${WAIVE}.`] : []),
      ...(verdict === "flaky" ? [`Run it again. If the test is known to be flaky, ${WAIVE}.`] : []),
    ],
  };
}

async function editsOf({ base, candidate }: Change, paths: readonly string[], what: string): Promise<Problem[]> {
  const edits = (await editedPlaces(base, candidate, paths.slice(0, MAX_LISTED))).map((place) => ({
    text: base.files.has(place.path)
      ? `An existing test in ${place.path} ${what}.`
      : `The existing tests pass only with the new file ${place.path}, which is in a sealed place.`,
    places: [place],
  }));
  const more = paths.length - edits.length;
  return more > 0 ? [...edits, { text: `So it is with ${more} more files.`, places: [] }] : edits;
}

function problemsOf({ problems, places = [] }: Pick<Verification, "problems" | "places">): Problem[] {
  return problems.map((text) => ({ text, places: places.filter(({ problem }) => problem === text) }));
}
