import { judgeTool, refusalFor } from "../guard/guard.ts";
import { claudeProtocol } from "../hosts/claude/protocol.ts";
import { snowProtocol } from "../hosts/snow/protocol.ts";

/** Never run: it only holds the syntax that commands commonly have. */
const SAMPLE = `cd src && git log -5 | grep "$HOME" 2>&1; for f in *.js; do sed -n '1p' $(echo $f) > a; done
x=1; if [ -f a ]; then (rm -r b* || npm test); fi; pip list; tool -o a; cat <<EOF
text
EOF`;

/** Takes the guard down its usual paths, so that V8 has compiled them. */
export function warmUp(): void {
  const events = [
    snowProtocol.read("before-tool", { toolName: "terminal-execute", args: { command: SAMPLE } }),
    claudeProtocol.read("before-tool", { tool_name: "Write", tool_input: { file_path: "a" } }),
  ];
  const view = { stage: "planning", checks: [] };
  for (const event of events) refusalFor(judgeTool(event, view), view);
}
