// The tools that show a session, and move it between stages and tasks.
import { z } from "zod";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import { guidance } from "../content.ts";
import { isLeft } from "../guard/left.ts";
import { describeStage, paragraphs } from "../guide.ts";
import { finish } from "../project/advance.ts";
import { baselineNews } from "../project/baseline.ts";
import { notePrerequisites } from "../project/prerequisites.ts";
import { listed } from "../project/questions.ts";
import { formTeam } from "../project/team.ts";
import { describeSession, describeTasks } from "../session/describe.ts";
import { STAGES } from "../session/formats.ts";
import { currentRun } from "../session/next.ts";
import { addTasks, needRoom, needStage, nextNumber, setStage, takeTasks } from "../session/stages.ts";
import { needed, parsed, tool, withNext, words } from "./tool.ts";

const taskText = words(2000);

export const getState = tool({}, async (project) => {
  const { session: known, handoff } = project.state();
  if (!known)
    return `No OMS session is active here.${handoff ? " A saved one can be previewed with the resume tool." : ""}`;
  if (isLeft(known, null))
    return paragraphs(describeSession(await project.peek()), known.stage !== "done" && guidance(project.host, "idle"));
  const mistake = await notePrerequisites(project);
  const { session } = await project.look();
  const run = currentRun(session);
  return withNext(project, describeSession(session), mistake, run && !run.passed && run.report);
});

export const setStageTool = tool(
  {
    stage: z.enum(STAGES),
    tasks: z
      .array(taskText)
      .min(1)
      .max(defaults.limits.tasks)
      .optional()
      .describe("Tasks to add. With planning, before any work, they replace the plan."),
  },
  async (project, { stage, tasks }) => {
    if (tasks && stage !== "planning" && stage !== "executing")
      throw new OmsError(`Tasks cannot be added in ${stage}.`, "Call again without them.");
    if (stage === "done") return withNext(project, await finish(project));
    const mistake = await notePrerequisites(project);
    const { tree, session: before } = await project.look();
    const record = (): unknown => tasks && project.changeSession((known) => takeTasks(known, stage, tasks));
    // In planning the tasks come first, because they are the plan that the user may have to approve.
    if (before.stage === "planning") record();
    project.changeSession((known) => setStage(known, stage, tree));
    if (before.stage !== "planning") record();
    const news = stage === "executing" && (await baselineNews(project));
    return withNext(project, mistake, news, describeStage(project.host, project.session()));
  },
);

export const addTask = tool({ description: taskText }, (project, { description }) => {
  let added = "";
  project.changeSession((session) => {
    added = `task_${nextNumber(session.tasks)}`;
    return addTasks(session, [description]);
  });
  return withNext(project, `Added ${added}.`);
});

export const completeTask = tool({ taskId: words(100) }, (project, { taskId }) => {
  const { tasks } = project.changeSession((session) => {
    needStage(session, ["executing", "verifying"], "Completing a task");
    const task = session.tasks.find(({ id }) => id === taskId);
    if (!task) throw new OmsError(`There is no task ${taskId}.`, `The tasks are:\n${describeTasks(session.tasks)}`);
    return task.completed ? [] : [{ type: "task-completed", id: taskId }];
  });
  return withNext(
    project,
    `Completed ${taskId}. Still open:\n${describeTasks(tasks.filter(({ completed }) => !completed))}`,
  );
});

export const setTeam = tool({ teamName: words(200) }, async (project, { teamName }) => {
  const { host, files } = project;
  const { tree } = await project.look();
  await formTeam(project, teamName);
  const committed = await files.committedTree();
  const paths = listed(committed ? await files.changed(committed, tree) : []);
  const uncommitted = paths && guidance(host, "team-uncommitted", { paths });
  return withNext(project, `The team is ${teamName}.`, guidance(host, "team"), uncommitted);
});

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
