import { describeProof } from "../../campaign/proof.ts";
import { describePlace } from "../../campaign/verification-text.ts";
import { printable } from "../../platform/text.ts";
import { renderPage, sectionView } from "../../status/page.ts";
import { diffSections, section, verificationSections } from "../../status/story.ts";
import { describePlan } from "../../verify/plan.ts";
import type { Change } from "./change.ts";
import { headlineOf } from "./output.ts";
import { checksOf, type Options, type Result, settlingCommand } from "./result.ts";

export async function reportHtml(
  change: Change,
  result: Result,
  options: Options,
  logs: ReadonlyMap<string, string>,
): Promise<string> {
  const { base, candidate, plan } = change;
  const { verdict, problems, advice, caveats, proof, verification } = result;
  const evidence = { read: (digest: string) => logs.get(digest) ?? null, pathOf: String };
  const words = proof && describeProof(proof);
  const sections = [
    ...section("Plan", describePlan(plan)),
    ...section(
      "Steps of CI that were not run",
      plan.notRun?.map(({ step, reason }) => `${step} (it ${reason})`),
    ),
    ...(await diffSections(base.git, base.commit, candidate.commit, proof ?? undefined)),
    ...section("Waiting for approval", verification?.approval?.diff).map((diff) => ({ ...diff, fixed: true })),
    ...verificationSections(verification, evidence),
    ...section("Limits of this evidence", verification?.notes),
  ];
  return renderPage("verify", {
    headline: headlineOf(change, options),
    state: verdict,
    base: base.commit,
    commit: change.commit,
    snapshot: change.isSnapshot,
    checks: checksOf(result).map(({ name, passed }) => ({ name, outcome: passed ? "pass" : "fail" })),
    proof: words && { headline: printable(words.headline), look: words.look.map(printable) },
    caveats: caveats.map(printable),
    problems: problems.map(({ text, places }) => ({
      text: printable(text),
      places: places.map((place) => printable(describePlace(place))),
    })),
    advice,
    command: settlingCommand(options, result),
    sections: sections.map(sectionView),
  });
}
