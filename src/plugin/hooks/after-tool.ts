// After a tool: compare the files, since the guard lets through what it cannot judge.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { guidance } from "../content.ts";
import { judgeTool, readGuardView } from "../guard/guard.ts";
import { describeNext, paragraphs } from "../guide.ts";
import type { Project } from "../project/project.ts";
import { listed } from "../project/questions.ts";
import { standing } from "../session/stages.ts";
import type { Session } from "../session/state.ts";
import type { HookEvent, Reply } from "./event.ts";

/** `look` records a changed tree, and the stop hook then verifies it. */
export async function onResult(project: Project, event: HookEvent): Promise<Reply> {
  const { userText, drives, conversation } = event;
  const before = project.session();
  const view = readGuardView(project.root);
  const level = view && judgeTool(event, view).level;
  // Snow's slash commands fire no message hook, so the files may hold edits that the user made between turns.
  const known = !before.unwatched && before.tree && (await project.files.has(before.tree)) ? before.tree : null;
  if (level === "checks" && known) await noteLeftovers(project, before, known);
  const { tree } = await project.look();
  project.changeSession((session) => {
    if (userText !== null) return [{ type: "user-spoke", tree, pause: session.pause ?? undefined }];
    if (drives && conversation && conversation !== session.conversation)
      return [{ type: "conversation-took-over", conversation }];
    return level !== "reads" && (session.unwatched || !session.mayHaveWritten) ? [{ type: "command-ran", tree }] : [];
  });
  const wasTrusted = before.stage !== "executing" && (level === "checks" || (level === "unknown" && !before.strayed));
  if (!wasTrusted || !known || tree === known) return null;
  // Nothing is undone, because the user may be the one who saved a file meanwhile.
  const afterDone = before.stage === "done" && known === before.checkRun?.tree;
  const session = project.changeSession(() => [{ type: "strayed", afterDone }]);
  const paths = listed(await project.files.changed(known, tree));
  const remark = guidance(project.host, "strayed", { stage: before.stage, paths });
  return { kind: "remark", text: paragraphs(remark, describeNext(project.host, session)) };
}

/** A file that a check has made, such as a coverage report, is no edit when a check makes or rewrites it. */
async function noteLeftovers(project: Project, session: Session, tree: string): Promise<void> {
  const { files } = project;
  const seen = await files.tree();
  if (seen === tree || seen === session.leftovers?.seen) return;
  const paths = new Set([...(session.leftovers?.paths ?? []), ...(await files.changed(tree, seen, "added"))]);
  if (paths.size > defaults.limits.leftovers) return;
  // While the work goes on, what a check writes may belong to it, as a new snapshot does.
  const isSettled = session.stage !== "executing" || standing(session, "task-complete", tree) === "approved";
  const isAll = isSettled && (await files.changed(tree, seen)).every((path) => paths.has(path));
  const leftovers = { paths: [...paths], seen, countsAs: isAll ? tree : seen };
  if (paths.size > 0) project.changeSession(() => [{ type: "files-left", leftovers }]);
}
