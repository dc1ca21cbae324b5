// Gives the verifier the grants that the flags stand for, and says how its questions can be settled.
import type { ReportedFinding } from "../../campaign/verification.ts";
import { sha256 } from "../../platform/digest.ts";
import type { Verifier } from "../../verify/verifier.ts";
import type { Change } from "./change.ts";
import { type Options, type Result, resultOf } from "./result.ts";
import { unsealedBy } from "./unseal.ts";

const WAIVE = 'list it under "known_failures" in .oms.json on the base';
const UNUSED_IDS = "No accepted id fits these questions. An edit gives a question a new id.";

/** For the kinds of question that neither `--unseal` nor `--approve` settles. */
const ADVICE: Record<string, string> = {
  base_lacks: "Put the setting in .oms.json on the base, or in one in the checkout that Git ignores.",
  still_failing: `Fix what still fails, or ${WAIVE}.`,
  stopped_early:
    'Skip the waived test or run it last, or give what follows it a check of its own. A file that need not run can be listed as "<check>: <path>" under "known_failures".',
  flaky: `Run it again. If the test is known to be flaky, ${WAIVE}.`,
  no_checks:
    'Commit a .oms.json such as {"checks": [{"name": "test", "run": "make test"}]} to the base, or keep one in the checkout and name it in .git/info/exclude.',
};

/** `folder` is the working directory, from the repository's root. */
export async function judgeChange(
  verifier: Verifier,
  change: Change,
  options: Options,
  folder: string,
): Promise<Result> {
  const result = await verifyOnce(verifier, change, options, folder);
  if (!result.acceptAll || !options.accept.includes(result.acceptAll)) return result;
  // An accepted setup lets the checks run, which may raise further questions. Those have an id of their own.
  const accept = [...options.accept.filter((id) => id !== result.acceptAll), ...acceptableIn(result.findings)];
  return judgeChange(verifier, change, { ...options, accept }, folder);
}

const acceptableIn = (findings: readonly ReportedFinding[]): string[] =>
  findings.flatMap(({ id, outcome, grant }) => (outcome === "ask" && grant ? id : []));

/**
 * Names these questions about this change, so that any further edit gives another id. It goes by the changed files and
 * not by the commit, because CI makes a new merge commit whenever the target branch moves.
 */
function idOfAll(questions: readonly ReportedFinding[], { base, candidate }: Change): string | null {
  const ids = acceptableIn(questions).sort();
  const files = base.differences(candidate).map((path) => {
    const file = candidate.files.get(path);
    return [path, file?.mode, file?.id];
  });
  return ids.length > 0 ? sha256(JSON.stringify([ids, files])).slice(0, 16) : null;
}

async function verifyOnce(verifier: Verifier, change: Change, options: Options, folder: string): Promise<Result> {
  const named = options.unseal.map((glob) => ({ glob, paths: unsealedBy(glob, change, folder) }));
  const verification = await verifier.verify({
    base: change.base.commit,
    candidate: change.candidate.commit,
    isReview: true,
    unsealed: named.flatMap(({ paths }) => paths),
    accepted: options.accept,
    approveAll: options.approve ?? false,
    requireProof: options.requireProof ?? false,
    waived: [],
    knownFlakes: [],
    approved: [],
    tolerateBaseFailures: false,
  });
  const { findings = [], places = [], proof = null, checks } = verification;
  const verdict = verification.verdict === "pass" || verification.verdict === "fail" ? verification.verdict : "ask";
  // No answer would turn a failure into a pass, so none is suggested.
  const questions = verdict === "ask" ? findings.filter(({ outcome }) => outcome === "ask") : [];
  const settledBy = (kind: ReportedFinding["grant"]): ReportedFinding[] =>
    questions.filter(({ grant }) => grant === kind);
  const approve = settledBy("approve").length > 0;
  const hasOnlyUnusedIds = options.accept.length > 0 && !findings.some(({ id }) => options.accept.includes(id));
  return resultOf(verdict, {
    verification,
    findings,
    proof,
    problems: verification.problems.map((text) => ({ text, places: places.filter(({ problem }) => problem === text) })),
    needs: { unseal: settledBy("unseal").flatMap((finding) => finding.places.map(({ path }) => path)), approve },
    acceptAll: idOfAll(questions, change),
    advice: [
      ...(approve && checks.length === 0
        ? ["No check has run on the change yet. The checks run once you approve it."]
        : []),
      ...new Set(questions.flatMap(({ kind }) => ADVICE[kind] ?? [])),
    ],
    caveats: [
      ...change.caveats,
      ...named.flatMap(({ glob, paths }) => (paths.length === 0 ? `--unseal ${glob} matches no changed file.` : [])),
      ...(verdict === "ask" && hasOnlyUnusedIds ? [UNUSED_IDS] : []),
      ...(verification.caveats ?? []),
    ],
  });
}
