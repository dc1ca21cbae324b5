// How the checks end before the session has changed anything, so that what would keep it from done is known early.
import { OmsError } from "../../platform/errors.ts";
import { clip } from "../../platform/text.ts";
import { TrustNeeded } from "../../verify/access/gate.ts";
import { diagnosedBaseline } from "../../verify/verifier.ts";
import { guidance } from "../content.ts";
import type { Host } from "../hosts/host.ts";
import { earlyQuestion } from "../session/next.ts";
import type { Baseline, Seal, Session } from "../session/state.ts";
import { askForAccess } from "./prerequisites.ts";
import type { Project } from "./project.ts";
import { describeLacks, listed, openNeeds, questionFor } from "./questions.ts";
import { verifiersFor } from "./verifier.ts";

/** Claude Code moves a long call to the background and lets the model make the next. Two runs could share a database. */
const underWay = new Map<string, Promise<Baseline>>();

/** Takes the baseline if it is not known, and records it. */
export async function baselineOf(project: Project, session: Session, seal: Seal): Promise<Baseline> {
  if (session.baseline) return session.baseline;
  const key = JSON.stringify([project.root, session.sessionId, session.consent, seal]);
  const taking = underWay.get(key) ?? takeBaseline(project, session, seal).finally(() => underWay.delete(key));
  underWay.set(key, taking);
  return taking;
}

async function takeBaseline(project: Project, session: Session, seal: Seal): Promise<Baseline> {
  const { verifierOf } = await verifiersFor(project, session);
  const found = await diagnosedBaseline(verifierOf(seal.plan), seal.commit).catch((error) => {
    if (!(error instanceof OmsError) || error instanceof TrustNeeded) throw error;
    return { failures: [], needs: [], cannotStart: error.message };
  });
  const { failures, needs = [], cannotStart } = found;
  const supplied = openNeeds(needs, session.consent);
  // Which tests are really red is known only once the checks have what they lack.
  const waived = supplied.length > 0 ? [] : failures.filter((id) => !session.consent.waived?.includes(id));
  const baseline = { failures, needs, cannotStart, question: cannotStart ? null : questionFor({ supplied, waived }) };
  project.changeSession((now) => (now.sessionId === session.sessionId ? [{ type: "baseline-taken", baseline }] : []));
  return baseline;
}

/** What a baseline that is taken now shows. Empty when it was known already. */
export async function baselineNews(project: Project): Promise<string> {
  const session = project.session();
  const { seal, baseline } = session;
  // The answer to an open question may change how the checks run.
  if (earlyQuestion(session)?.kind === "confirm") return "";
  if (baseline || !seal?.plan.checks.length || !(await project.files.has(seal.commit))) return "";
  try {
    return describeBaseline(project.host, await baselineOf(project, session, seal));
  } catch (error) {
    if (!(error instanceof TrustNeeded)) throw error;
    await askForAccess(project, error.wishes);
    return guidance(project.host, "awaits-access");
  }
}

function describeBaseline(host: Host, { failures, needs, cannotStart, question }: Baseline): string {
  if (cannotStart) return guidance(host, "cannot-run", { cause: clipMiddle(cannotStart) });
  if (failures.length === 0) return guidance(host, "baseline-green");
  return [
    guidance(host, "baseline-red", { failures: listed(failures) }),
    describeLacks(host, needs),
    question?.waived?.length && guidance(host, "waivable", { code: question.code }),
  ]
    .filter(Boolean)
    .join("\n");
}

/** An error has its cause first and its fix last, and may have a log between them. */
export function clipMiddle(text: string): string {
  return text.length > 2500 ? `${clip(text, 1500)}\n${text.slice(-1000)}` : text;
}
