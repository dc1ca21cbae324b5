// The steps that always follow a passed gate: the checks, the next review and, after the last, done.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { writeAtomic } from "../../platform/files.ts";
import { clip } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import { paragraphs } from "../guide.ts";
import { statePath } from "../places.ts";
import { describeDeferrals } from "../session/describe.ts";
import { workStep } from "../session/next.ts";
import { obstacleToReview, requestReview, type Subject } from "../session/reviews.ts";
import { gatesBeforeDone, needGates, Refusal, setStage } from "../session/stages.ts";
import { ledgerKey } from "../session/state.ts";
import { runChecks } from "./checks.ts";
import type { Project } from "./project.ts";
import { reviewBase, sealOf } from "./seal.ts";
import { restoreTeamSetting } from "./team.ts";

/** Returns what came of the step, or "" when the next one is the model's. The gate stays passed if the checks fail. */
export async function advance(project: Project): Promise<string> {
  const { kind, values } = workStep(project.session());
  try {
    if (kind === "request-review")
      return await beginReview(project, {
        scope: values?.scope === "completion" ? "completion" : "code-quality",
        storyId: null,
      });
    return kind === "stage" && values?.stage === "done" ? await finish(project) : "";
  } catch (error) {
    if (error instanceof Refusal) return error.problem;
    throw error;
  }
}

export async function beginReview(project: Project, subject: Subject): Promise<string> {
  const { files } = project;
  let moment = await project.look();
  // The checks go first, so that no review is spent on files that fail them.
  if (subject.scope !== "story" && !obstacleToReview(moment.session, subject, moment.tree)) {
    await runChecks(project, moment.session, moment.tree, { retry: true });
    moment = await project.look();
  }
  const base = await reviewBase(project, await sealOf(project, moment.session, moment.tree));
  const isLarge = (await files.changed(base, moment.tree)).length > defaults.architectAboveFiles;
  const reviewer = subject.scope !== "completion" ? "oms_reviewer" : isLarge ? "oms_architect" : "oms_critic";
  project.changeSession((session) => requestReview(session, subject, moment, reviewer));
  writeAtomic(statePath(project.root, "review.diff"), `${await files.diff(base, moment.tree, "--patch")}\n`);
  // The lead sees the proof before the first review, while it can still add a test.
  const { checkRun } = moment.session;
  const report = subject.scope === "code-quality" && checkRun?.tree === moment.tree && checkRun.report;
  return paragraphs(report, `The ${ledgerKey(subject)} review is open.\n${await diffStat(project, moment.tree)}`);
}

export async function diffStat(project: Project, tree: string): Promise<string> {
  const base = await reviewBase(project, await sealOf(project, project.session(), tree));
  return clip(await project.files.diff(base, tree, "--stat"), 3000) || "No file has changed.";
}

export async function finish(project: Project): Promise<string> {
  let { session, tree } = await project.look();
  if (session.stage === "verifying" && !needGates(session, gatesBeforeDone(session), tree)) {
    await runChecks(project, session, tree, { retry: true });
    tree = (await project.look()).tree;
  }
  session = project.changeSession((known) => setStage(known, "done", tree));
  restoreTeamSetting(project);
  const { leftovers, checkRun } = session;
  if (checkRun?.tree !== tree) return "The session was finished on other files. These have not been verified.";
  const left = leftovers?.countsAs === tree ? await project.files.changed(tree, leftovers.seen) : [];
  return guidance(project.host, "finished", {
    report: checkRun.report,
    deferred: describeDeferrals(session),
    left: clip(left.join(", "), 1000) || "nothing",
  });
}
