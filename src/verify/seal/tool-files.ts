// Files that no check reads, and that the operator's editor, agent, shell or Git hooks run once the branch is checked out.
import { isFixture } from "../../ecosystems/paths.ts";
import { anywhere } from "../../platform/glob.ts";

const isToolFile = anywhere([
  ".{husky,githooks,git-hooks,lefthook}/**",
  "{,.}lefthook{,-local}.{yml,yaml,toml,json}",
  ".pre-commit-config.{yaml,yml}",
  ".vscode/{tasks,launch,mcp}.json",
  ".idea/{runConfigurations/**,watcherTasks.xml}",
  ".devcontainer/**",
  ".devcontainer.json",
  ".{claude,codex,cursor,gemini,snow}/{hooks/**,hooks.json,mcp.json,config.toml,settings*.json}",
  ".mcp.json",
  ".envrc",
  "{,.}mise{,.*}.toml",
]);

export const runsOutsideSandbox = (path: string): boolean => isToolFile(path) && !isFixture(path);
