import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { NO_USER_CONFIG } from "../../platform/git-env.ts";
import { shellWord } from "../../platform/text.ts";
import { type Deferred, deferred } from "../../platform/watch.ts";
import { watchActivity } from "../activity.ts";
import { watchForDialogs } from "../dialogs.ts";
import { type Conversation, type Engine, Interruption } from "../engine.ts";
import { exportCommands, judgeSandbox, sandboxFault } from "../environment.ts";
import { WorkerReports } from "../reports.ts";
import { assignmentTool, settle, tool } from "../tools.ts";
import { examineClaude } from "./examine.ts";
import { listModels } from "./models.ts";
import { assignmentFolder, openingWith } from "./opening.ts";
import { type Launch, startClaude } from "./session.ts";
import { claudeConfigFolder, readerProfile, workerProfile } from "./settings.ts";

const SANDBOX_ERROR = /bwrap|bubblewrap|sandbox|seccomp/i;

export const claude: Engine = {
  consult(conversation, assignment, schema, tools) {
    const answer = deferred<(typeof schema)["_output"]>();
    const read = assignmentTool(() => assignment);
    const submit = tool("submit_answer", "Give your answer. This ends your work.", schema, (value) =>
      settle(answer, value),
    );
    const profile = readerProfile(conversation.confinement, assignmentFolder(conversation.controlFolder));
    return converse({ ...conversation, profile, tools: [read, ...tools, submit] }, assignment, answer);
  },

  work(conversation, assignment, tools) {
    const { confinement, controlFolder } = conversation;
    // The repository's variables are for the worker's commands. Given to the CLI, one could change its endpoint or key.
    const envFile = join(controlFolder, "commands.env");
    const exports = exportCommands({ ...confinement.env, ...confinement.projectEnv });
    const enter = `cd ${shellWord(confinement.worktree)} || exit\n`;
    // Claude runs this file inside the sandbox before each command, so the mark shows that the sandbox has started.
    const mark = join(confinement.scratch, ".sandbox-started");
    rmSync(mark, { recursive: true, force: true });
    const leaveMark = `true 2>/dev/null >${shellWord(mark)}\n`;
    writeFileSync(envFile, ["unset CLAUDE_CODE_OAUTH_TOKEN\n", leaveMark, enter, exports].join(""));
    const folder = join(controlFolder, "start");
    mkdirSync(folder, { recursive: true });
    const reports = new WorkerReports(conversation.vetReport);
    const onCommandFailure = (stderr: string): void => {
      if (SANDBOX_ERROR.test(stderr) && !existsSync(mark))
        reports.outcome.reject(sandboxFault(judgeSandbox("claude sandbox", { failed: true, stderr })));
    };
    const profile = workerProfile(confinement, folder, envFile, assignmentFolder(controlFolder));
    const setup = { ...conversation, profile, tools: [...tools, reports.tool()], onCommandFailure };
    return reports.unlessBlocked(converse(setup, assignment, reports.outcome));
  },

  realFolders: [],
  examine: examineClaude,
  listModels,
  personalInstructions: () => join(claudeConfigFolder(), "CLAUDE.md"),
};

async function converse<Result>(
  conversation: Conversation & Pick<Launch, "profile" | "tools" | "onCommandFailure">,
  assignment: string,
  result: Deferred<Result>,
): Promise<Result> {
  const { profile } = conversation;
  const cwd = profile.cwd ?? conversation.confinement.worktree;
  const endDialogWatch = watchForDialogs(conversation);
  const session = await startClaude({
    ...conversation,
    cwd,
    opening: openingWith(assignment, conversation, cwd),
    // The operator trusted this repository in the conductor's pane. A worktree of it would inherit that, but not while
    // it points at a Git directory of its own. None of its settings are loaded in any case. Without that Git directory,
    // Claude's sandbox would open the repository's whole `.git` to the worker, whatever the settings deny.
    profile: { ...profile, env: { ...profile.env, ...NO_USER_CONFIG, CLAUDE_CODE_SANDBOXED: "1" } },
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
