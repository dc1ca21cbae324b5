import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { judgeTool } from "../../src/plugin/guard/guard.ts";
import { snowProtocol } from "../../src/plugin/hosts/snow/protocol.ts";
import { folderOf, useHome } from "./rig.ts";

export const FILES = {
  "a.txt": "one\ntwo\n",
  "src/b.txt": "b\n",
  ".snow/oms-state/state.json": "{}",
  ".snow/oms-state/wiki/page.md": "",
};
export const VIEW = { stage: "planning", checks: ["./run-checks"] };

export function guarded() {
  const home = useHome();
  const root = folderOf(FILES);
  symlinkSync(".snow/oms-state", join(root, "link"));
  symlinkSync("../../../src", join(root, ".snow/oms-state/wiki/out"));
  const tool = (toolName, args) =>
    judgeTool(snowProtocol.read("before-tool", { toolName, args, cwd: root }), VIEW).level;
  return { root, home, tool, shell: (command) => tool("terminal-execute", { command, workingDirectory: root }) };
}
