import { z } from "zod";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { isolated } from "../../campaign/verification-text.ts";
import { codeOf, must, OmsError } from "../../platform/errors.ts";
import { clip } from "../../platform/text.ts";
import { guidance } from "../content.ts";
import { isLeft } from "../guard/left.ts";
import { stageGuidance } from "../hooks/stop.ts";
import { projectChecks } from "../install/doctor.ts";
import { baselineNews } from "../project/baseline.ts";
import { runChecks } from "../project/checks.ts";
import type { Project } from "../project/project.ts";
import { listed } from "../project/questions.ts";
import { planFor, readSettings } from "../project/seal.ts";
import { beginTeam, endTeam, restoreTeamSetting } from "../project/team.ts";
import { describeChecks, describeDeferrals, describeSession, describeTasks } from "../session/describe.ts";
import { STAGES } from "../session/formats.ts";
import {
  gatesBeforeDone,
  needGates,
  needRoom,
  needStage,
  newSession,
  nextNumber,
  setStage,
} from "../session/stages.ts";
import type { Session, State } from "../session/state.ts";
import { needed, parsed, tool, words } from "./tool.ts";

export const start = tool(
  {
    goal: words(defaults.limits.goalChars),
    verifyCommand: z.string().trim().max(500).optional().describe("A check to run beside those that OMS finds."),
    awaitApproval: z.boolean().optional().describe("Stay in planning until the user has answered the plan."),
  },
  async (project, { goal, verifyCommand = "", awaitApproval }) => {
    needNoSession(project.state());
    const plan = await planFor(project, verifyCommand);
    if (project.state().session?.teamName) await endTeam(project);
    const { files } = project;
    const tree = await files.tree();
    const origin = { settings: await readSettings(project), committed: await files.committedTree() };
    const session: Session = {
      ...newSession(goal, Date.now()),
      verifyCommand: verifyCommand || plan.checks.map(isolated).join(" && "),
      seal: { tree, commit: await files.commit(tree, null), plan, ...origin },
      tree,
      turnTree: tree,
      planApproval: awaitApproval ? "awaited" : "unneeded",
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
    const checks = plan.checks.length > 0 ? `Checks: ${describeChecks(session)}` : guidance(project.host, "no-checks");
    const parts = [`Started ${session.sessionId}. ${checks}`, ...warnings, await baselineNews(project)];
    return [...parts.filter(Boolean), stageGuidance(project, session)].join("\n\n");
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

export const getState = tool({}, async (project) => {
  const { session, handoff } = project.state();
  // To record the files would count as work, and wake a session that was left.
  if (session && isLeft(session, null)) return describeSession({ ...session, tree: await project.treeOf(session) });
  if (session) return describeSession((await project.look()).session);
  return `No OMS session is active here.${handoff ? " A saved one can be previewed with the resume tool." : ""}`;
});

export const setStageTool = tool({ stage: z.enum(STAGES) }, async (project, { stage }) => {
  let { session, tree } = await project.look();
  if (stage === "done" && session.stage === "verifying" && !needGates(session, gatesBeforeDone(session), tree)) {
    await runChecks(project, session, tree, { retry: true });
    tree = (await project.look()).tree;
  }
  session = project.changeSession((known) => setStage(known, stage, tree));
  if (session.stage !== "done") {
    const news = session.stage === "executing" ? await baselineNews(project) : "";
    return `${news}\n\n${stageGuidance(project, session)}`.trim();
  }
  restoreTeamSetting(project);
  const { leftovers } = session;
  const left = leftovers?.countsAs === tree ? await project.files.changed(tree, leftovers.seen) : [];
  return guidance(project.host, "finished", {
    report: session.checkRun?.report ?? "",
    deferred: describeDeferrals(session),
    left: clip(left.join(", "), 1000) || "nothing",
  });
});

export const addTask = tool({ description: words(2000) }, (project, { description }) => {
  let id = "";
  project.changeSession((session) => {
    needStage(session, ["planning", "executing"], "Adding a task");
    needRoom(session.tasks.length, defaults.limits.tasks, "tasks");
    id = `task_${nextNumber(session.tasks)}`;
    return [{ type: "task-added", id, description }];
  });
  return `Added ${id}.`;
});

export const completeTask = tool({ taskId: words(100) }, (project, { taskId }) => {
  const { tasks } = project.changeSession((session) => {
    needStage(session, ["executing", "verifying"], "Completing a task");
    const task = session.tasks.find(({ id }) => id === taskId);
    if (!task) throw new OmsError(`There is no task ${taskId}.`, `The tasks are:\n${describeTasks(session.tasks)}`);
    return task.completed ? [] : [{ type: "task-completed", id: taskId }];
  });
  return `Completed ${taskId}. Still open:\n${describeTasks(tasks.filter(({ completed }) => !completed))}`;
});

export const setTeam = tool({ teamName: words(200) }, async (project, { teamName }) => {
  const { host, files } = project;
  const { tree } = await project.look();
  const notice = await formTeam(project, teamName);
  const committed = await files.committedTree();
  const paths = listed(committed ? await files.changed(committed, tree) : []);
  const uncommitted = paths && guidance(host, "team-uncommitted", { paths });
  return [`The team is ${teamName}.`, guidance(host, "team"), uncommitted, notice].filter(Boolean).join("\n\n");
});

/** Returns what the lead must know before it spawns anyone, or "". */
async function formTeam(project: Project, teamName: string): Promise<string> {
  const isNew = (await beginTeam(project)) && project.host.teamSetting.needsMessage;
  const { awaitsTeamTools } = project.changeSession((session) => [
    { type: "team-set", teamName, awaitsTools: isNew || session.awaitsTeamTools },
  ]);
  return awaitsTeamTools ? guidance(project.host, "team-tools") : "";
}

export const snapshot = tool(
  {
    action: z.enum(["save", "restore", "list"]),
    key: words(200).optional(),
    data: z.string().max(100_000).optional().describe("JSON"),
  },
  (project, { action, key, data = "{}" }) => {
    if (action === "save") {
      const event = { type: "snapshot-saved", key: needed(key, "key"), data: parsed(data, "data") } as const;
      project.changeSession(({ snapshots }) => {
        needRoom(snapshots.filter((each) => each.key !== key).length, defaults.limits.snapshots, "snapshots");
        return [event];
      });
      return `Saved the snapshot ${key}.`;
    }
    const { snapshots } = project.session();
    const list = snapshots.map((each) => `${each.key} (${each.createdAt})`).join("\n") || "No snapshots.";
    if (action === "list") return list;
    const found = snapshots.find((each) => each.key === needed(key, "key"));
    if (!found) throw new OmsError(`There is no snapshot ${key}.`, list);
    return JSON.stringify(found, null, 2);
  },
);

export const stop = tool(
  { force: z.boolean().optional().describe("End a session that another window runs.") },
  async (project, { force }) => {
    const ended = project.state().session;
    if (!ended) return "No OMS session is active here.";
    const { handoff } = project.change(({ session }) => {
      if (session && session.stage !== "done" && !force && runsElsewhere(session)) {
        throw new OmsError(
          `Another window (process ${session.hostPid}) runs this session.`,
          "Ask the user. If they agree, call again with force.",
        );
      }
      return session ? [{ type: "stopped" }] : [];
    });
    if (ended.teamName) await endTeam(project);
    return `The session has ended. Files, notes and the skills' state are kept${handoff ? ", and so is the handoff for /oms:resume" : ""}.`;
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
  const after = project.change((state) => {
    if (state.previewed !== resumable(state).sessionId)
      throw new OmsError("The user has not seen this session.", 'Call "preview" first, and ask.');
    return [
      { type: "resumed", hostPid: process.ppid, maxIterations: defaults.turns.soft },
      { type: "tree-seen", tree },
    ];
  });
  const notice = session.teamName && session.stage !== "done" ? await formTeam(project, session.teamName) : "";
  return `Resumed ${session.sessionId}.\n\n${stageGuidance(project, must(after.session, "session"))}\n\n${notice}`.trim();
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
