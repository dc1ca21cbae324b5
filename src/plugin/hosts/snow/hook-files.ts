// Snow's hook files: the user's own, and those of a project, which hide them.
import { join } from "node:path";
import defaults from "../../../../config/plugin/defaults.json" with { type: "json" };
import { packagePath } from "../../../platform/package.ts";
import { type Change, ownFile } from "../../install/changes.ts";
import { HOOK_SCRIPT, hasOurHook, hookCommand, setHookRule } from "../../install/entries.ts";
import { JsonFile } from "../../install/json-file.ts";
import { snowPath } from "../../places.ts";
import type { HookName, Host, Obstacle } from "../host.ts";

const HOOKS: readonly { event: string; hook: HookName; description: string }[] = [
  { event: "beforeToolCall", hook: "before-tool", description: "OMS: keep edits to the executing stage" },
  { event: "afterToolCall", hook: "after-tool", description: "OMS: note changed files and reviewers' verdicts" },
  { event: "onUserMessage", hook: "user-message", description: "OMS: add guidance for the stage" },
  { event: "onStop", hook: "stop", description: "OMS: verify, and continue the session" },
];

/** A hook file is a list of rules or, as Snow's own editor saves it, an object that holds the list. */
function openRules(folder: string, event: string): { file: JsonFile; at: string[] } {
  const file = new JsonFile(join(folder, `${event}.json`), "[]");
  return { file, at: Array.isArray(file.value) ? [] : [event] };
}

function hookChanges(
  folder: string,
  commandFor: (hook: HookName) => string,
  wanted: (rules: unknown[]) => boolean,
): Change[] {
  return HOOKS.flatMap(({ event, hook, description }) => {
    const { file, at } = openRules(folder, event);
    const timeout = defaults.hookTimeoutSeconds[hook] * 1000;
    const rule = {
      description,
      hooks: [{ type: "command", command: commandFor(hook), timeout, enabled: true }],
    };
    setHookRule(file, at, wanted(file.list(at)) ? rule : null);
    return file.changes();
  });
}

/**
 * Teammates check out a project's hook files, so this names no path of one machine. It runs the launcher that setup
 * leaves in each user's home, and does nothing for a user who has none. It reads the same in sh and in cmd.
 */
function portableCommand(hook: HookName): string {
  const launcher = `require('path').join(require('os').homedir(),'.snow','${HOOK_SCRIPT}')`;
  return `node -e "const f=${launcher};if(require('fs').existsSync(f))require(f)" snow ${hook}`;
}

function launcherScript(): string {
  const [node, script] = [process.execPath, packagePath("dist", HOOK_SCRIPT)].map((path) => JSON.stringify(path));
  return `// Written by oh-my-snow setup. The rules that setup --project adds to a project run this.
const run = require("node:child_process").spawnSync(${node}, [${script}, ...process.argv.slice(1)], { stdio: "inherit" });
if (run.error) console.error(\`\${run.error.message}. Run: oh-my-snow setup\`);
process.exitCode = run.status ?? 1;
`;
}

export function userHooks(wanted: boolean): Change[] {
  return [
    ...hookChanges(
      snowPath("hooks"),
      (hook) => hookCommand("snow", hook),
      () => wanted,
    ),
    ...ownFile(snowPath(HOOK_SCRIPT), launcherScript(), wanted),
  ];
}

export const isHome = (root: string): boolean => join(root, ".snow") === snowPath();

/** Snow runs no global rule for a hook that has a project rule. */
export const projectHooks: Host["projectHooks"] = (root, action) => {
  const wanted = { join: (rules: unknown[]) => rules.length > 0, repair: hasOurHook, leave: () => false }[action];
  return isHome(root) ? [] : hookChanges(join(root, ".snow", "hooks"), portableCommand, wanted);
};

export function hookObstacles(root: string): Obstacle[] {
  const broken = projectHooks(root, "repair").map(({ path }) => path);
  return projectHooks(root, "join").map(({ path }) => ({
    kind: broken.includes(path) ? "brokenHook" : "shadowedHook",
    path,
  }));
}
