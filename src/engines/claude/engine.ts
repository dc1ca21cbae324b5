import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../platform/text.ts";
import { type Deferred, deferred } from "../../platform/watch.ts";
import { watchActivity } from "../activity.ts";
import { watchForDialogs } from "../dialogs.ts";
import { type Conversation, type Engine, Interruption } from "../engine.ts";
import { exportCommands, WORKTREE_GIT } from "../environment.ts";
import { WorkerReports } from "../reports.ts";
import { assignmentTool, pagesOf, type Tool, tool } from "../tools.ts";
import { examineClaude } from "./examine.ts";
import { listModels } from "./models.ts";
import { startClaude } from "./session.ts";
import { claudeConfigFolder, type Profile, readerProfile, workerProfile } from "./settings.ts";

export const claude: Engine = {
  consult(conversation, assignment, schema, tools) {
    const answer = deferred<(typeof schema)["_output"]>();
    const unread = new Set(pagesOf(assignment).map((_, index) => index + 1));
    const read = assignmentTool((page) => {
      unread.delete(page);
      return assignment;
    });
    // The evidence comes last, so an answer from the first page alone would be no judgement of it.
    const submit = tool("submit_answer", "Give your answer. This ends your work.", schema, (value) => {
      const [page] = unread;
      if (page !== undefined) throw new Error(`Not yet. Call read_assignment with page ${page}.`);
      return settle(answer)(value);
    });
    return converse(conversation, readerProfile(conversation.confinement), [read, ...tools, submit], answer);
  },

  work(conversation, tools) {
    const { confinement, controlFolder } = conversation;
    // The repository's variables are for the worker's commands. Given to the CLI, one could change its endpoint or key.
    const envFile = join(controlFolder, "commands.env");
    const exports = exportCommands({ ...confinement.env, ...confinement.projectEnv });
    const enter = `cd ${shellWord(confinement.worktree)} || exit\n`;
    writeFileSync(envFile, ["unset CLAUDE_CODE_OAUTH_TOKEN\n", enter, exports].join(""));
    const folder = join(controlFolder, "start");
    mkdirSync(folder, { recursive: true });
    const reports = new WorkerReports(conversation.vetReport);
    const allTools = [...tools, reports.tool(settle(reports.outcome))];
    return reports.unlessBlocked(
      converse(conversation, workerProfile(confinement, folder, envFile), allTools, reports.outcome),
    );
  },

  examine: examineClaude,
  listModels,
  personalInstructions: () => join(claudeConfigFolder(), "CLAUDE.md"),
};

/** The call is never answered: the CLI is ended instead, which spares a last model request. */
function settle<Result>(result: Deferred<Result>): (value: Result) => Promise<string> {
  return (value) => {
    result.resolve(value);
    return new Promise(() => {});
  };
}

async function converse<Result>(
  conversation: Conversation,
  profile: Profile,
  tools: readonly Tool[],
  result: Deferred<Result>,
): Promise<Result> {
  const endDialogWatch = watchForDialogs(conversation);
  const session = await startClaude({
    ...conversation,
    cwd: profile.cwd ?? conversation.confinement.worktree,
    // The operator trusted this repository in the conductor's pane. A worktree of it would inherit that, but not while
    // it points at a Git directory of its own. None of its settings are loaded in any case.
    profile: { ...profile, env: { ...profile.env, ...WORKTREE_GIT, CLAUDE_CODE_SANDBOXED: "1" } },
    tools,
    onSession(id) {
      endDialogWatch();
      conversation.onSession(id);
    },
    onAction(action, tokens) {
      watch.acted();
      conversation.onAction(action, tokens);
    },
    onPermissionPrompt: () => void conversation.pane.screen().then(conversation.onDialog),
    onTurnEnd: () =>
      result.reject(new Interruption("silent", "Claude ended its turn without calling the tool that ends its work.")),
    onTrouble: result.reject,
    onKeyStored: result.reject,
  });
  const watch = watchActivity(conversation, session.activity, result.reject);
  void session.exited.then(async (code) => {
    result.reject(
      new Interruption(
        "lost",
        `Claude exited (${code ?? "killed"}): ${(await conversation.pane.screen()).slice(-500)}`,
      ),
    );
  });
  try {
    return await result.promise;
  } finally {
    endDialogWatch();
    watch.stop();
    await session.stop();
    conversation.onAction("Claude has ended", session.tokens());
  }
}
