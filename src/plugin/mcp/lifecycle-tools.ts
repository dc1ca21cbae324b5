// The tools that start, end and resume a session.
import { z } from "zod";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { isolated } from "../../campaign/verification-text.ts";
import { codeOf, OmsError } from "../../platform/errors.ts";
import { clip } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import { isLeft } from "../guard/left.ts";
import { describeStage, paragraphs } from "../guide.ts";
import { projectChecks } from "../install/doctor.ts";
import { baselineNews } from "../project/baseline.ts";
import { excludePrivateFiles } from "../project/exclude.ts";
import { markStartedHere } from "../project/grants.ts";
import { notePrerequisites } from "../project/prerequisites.ts";
import { listed } from "../project/questions.ts";
import { isSameTurn, whatIsLeft, withoutStoppedWork } from "../project/restart.ts";
import { planFor, readSettings } from "../project/seal.ts";
import { endTeam, formTeam } from "../project/team.ts";
import { describeChecks, describeSession } from "../session/describe.ts";
import { awaitsApproval } from "../session/plan.ts";
import { newSession } from "../session/stages.ts";
import type { Session, State } from "../session/state.ts";
import { tool, withNext, words } from "./tool.ts";

export const start = tool(
  {
    goal: words(defaults.limits.goalChars),
    verifyCommand: z.string().trim().max(500).optional().describe("A check to run beside those that OMS finds."),
    awaitApproval: z.boolean().optional().describe("Stay in planning until the user has approved the plan."),
  },
  async (project, { goal, verifyCommand = "", awaitApproval }) => {
    needNoSession(project.state());
    const plan = await planFor(project, verifyCommand);
    if (project.state().session?.teamName) await endTeam(project);
    const { files } = project;
    const tree = await files.tree();
    const origin = { settings: await readSettings(project), committed: await files.committedTree() };
    const { stopped } = project.state();
    const { seal, paths: carried } = await withoutStoppedWork(project, {
      tree,
      commit: await files.commit(tree, null),
      plan,
      ...origin,
    });
    // Starting again is no way round a plan that the user has not approved.
    const awaits = awaitApproval || (stopped?.awaitedApproval && isSameTurn(stopped));
    const session: Session = {
      ...newSession(goal, Date.now()),
      verifyCommand: verifyCommand || seal.plan.checks.map(isolated).join(" && "),
      seal,
      tree,
      turnTree: tree,
      planApproval: awaits ? "awaited" : "unneeded",
      mayHaveWritten: seal.settings !== origin.settings,
      hostPid: process.ppid,
    };
    project.change((state) => {
      needNoSession(state);
      return [{ type: "started", session }];
    });
    const warnings = projectChecks(project.host, project.root)
      .filter(({ status }) => status === "fail")
      .map(({ detail, fix }) => `Tell the user now: ${detail} ${fix}`);
    const paths = (await project.files.nestedRepositories()).slice(0, 20).join(", ");
    if (paths) warnings.push(guidance(project.host, "nested-repositories", { paths }));
    if (carried.length > 0) warnings.push(guidance(project.host, "carried-over", { paths: listed(carried) }));
    markStartedHere(project, session);
    await excludePrivateFiles(project.root, files);
    await notePrerequisites(project);
    const checks =
      seal.plan.checks.length > 0 ? `Checks: ${describeChecks(session)}` : guidance(project.host, "no-checks");
    const parts = [`Started ${session.sessionId}. ${checks}`, ...warnings, await baselineNews(project)];
    return withNext(project, ...parts, describeStage(project.host, project.session()));
  },
);

function needNoSession({ session }: State): void {
  if (!session || session.stage === "done") return;
  throw new OmsError(
    `Session ${session.sessionId} is active here, in ${session.stage}, with the goal: ${clip(session.goal, 2000)}`,
    isLeft(session, null)
      ? `It was left at ${session.updatedAt}. Ask the user whether to resume it, or to end it with the stop tool.`
      : "Go on with it, or ask the user whether to end it with the stop tool.",
  );
}

export const stop = tool(
  { force: z.boolean().optional().describe("End a session that another window runs.") },
  async (project, { force }) => {
    const ended = project.state().session;
    if (!ended) return "No OMS session is active here.";
    const stopped =
      ended.seal && ended.stage !== "done" && !isLeft(ended, null)
        ? { seal: ended.seal, awaitedApproval: awaitsApproval(ended), left: await whatIsLeft(project) }
        : undefined;
    const { handoff } = project.change(({ session }) => {
      if (session && session.stage !== "done" && !force && runsElsewhere(session)) {
        throw new OmsError(
          `Another window (process ${session.hostPid}) runs this session.`,
          "Ask the user. If they agree, call again with force.",
        );
      }
      return session ? [{ type: "stopped", stopped }] : [];
    });
    if (ended.teamName) await endTeam(project);
    return paragraphs(
      `The session has ended. Files, notes and the skills' state are kept${handoff ? ", and so is the handoff for /oms:resume" : ""}.`,
      stopped?.awaitedApproval && guidance(project.host, "stopped-unapproved"),
    );
  },
);

function runsElsewhere({ hostPid }: Session): boolean {
  if (hostPid === null || hostPid === process.ppid) return false;
  try {
    return process.kill(hostPid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

export const resume = tool({ action: z.enum(["preview", "confirm"]) }, async (project, { action }) => {
  const session = resumable(project.state());
  const tree = await project.treeOf(session);
  if (action === "preview") {
    project.change((state) => [{ type: "previewed", sessionId: resumable(state).sessionId }]);
    const files =
      session.tree === null
        ? "were not recorded"
        : session.tree === tree
          ? "are as it left them"
          : "have changed since";
    return guidance(project.host, "resume-preview", { session: describeSession({ ...session, tree }), files });
  }
  project.change((state) => {
    if (state.previewed !== resumable(state).sessionId)
      throw new OmsError("The user has not seen this session.", 'Call "preview" first, and ask.');
    return [
      { type: "resumed", hostPid: process.ppid, maxIterations: defaults.turns.soft },
      { type: "tree-seen", tree },
    ];
  });
  if (session.teamName && session.stage !== "done") await formTeam(project, session.teamName);
  return withNext(project, `Resumed ${session.sessionId}.`, describeStage(project.host, project.session()));
});

function resumable({ session, handoff }: State): Session {
  if (session && handoff && session.sessionId !== handoff.session.sessionId) {
    throw new OmsError(
      `The handoff is from ${handoff.session.sessionId}, but ${session.sessionId} is active. Nothing was changed.`,
      "Go on with the active session, or ask the user whether to stop it first.",
    );
  }
  const found = session ?? handoff?.session;
  if (!found) throw new OmsError("There is no handoff and no session to resume.", "Start a session with a goal.");
  return found;
}
