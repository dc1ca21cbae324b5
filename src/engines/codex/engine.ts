import { join } from "node:path";
import { messageOf, must } from "../../platform/errors.ts";
import { type HealthCheck, passedCheck } from "../../platform/health-check.ts";
import type { Engine, Examination } from "../engine.ts";
import { judgeVersion } from "../environment.ts";
import { codexRuntime, rememberRuntime, withAppServer } from "./app-server.ts";
import { consultCodex } from "./exec.ts";
import { pursueGoal } from "./goal.ts";
import { CodexHome, GUARDED_FOLDERS, operatorCodexHome } from "./home.ts";
import { INSTALL, judgeLogin } from "./login.ts";
import { currentModels, judgeModels, listedModels } from "./models.ts";
import { trySandbox } from "./sandbox.ts";

const TESTED_VERSION = "0.177.3";

export const codex: Engine = {
  consult: consultCodex,
  work: pursueGoal,
  realFolders: GUARDED_FOLDERS,
  examine,
  listModels: async (folder) => currentModels(await withAppServer(new CodexHome(folder), listedModels)),
  personalInstructions: () => join(operatorCodexHome(), "AGENTS.md"),
};

async function examine(scratch: string, { models, thorough }: Examination): Promise<HealthCheck[]> {
  const home = new CodexHome(scratch);
  // With no login in this home, starting Codex asks nothing of the network.
  home.forgetLogin();
  const confinement = { worktree: scratch, gitDir: scratch, scratch, readPaths: [], env: {}, domains: [] };
  const setup = {
    model: { id: must(models[0], "model"), effort: null },
    instructions: "",
    confinement,
    checkout: scratch,
  };
  home.configure(setup, "write", []);
  try {
    return await withAppServer(home, async (call, userAgent) => {
      rememberRuntime(home);
      if (thorough) home.configure(setup, "write", await codexRuntime(home));
      return [
        judgeVersion("codex", userAgent, TESTED_VERSION, INSTALL),
        passedCheck("codex settings", "accepted"),
        judgeLogin(),
        judgeModels(models, await listedModels(call)),
        ...(thorough ? [await trySandbox(home, scratch)] : []),
      ];
    });
  } catch (error) {
    const detail = `Codex does not start with OMS's settings: ${messageOf(error)}`;
    return [{ name: "codex settings", status: "fail", detail, fix: `${INSTALL}@${TESTED_VERSION}` }];
  }
}
