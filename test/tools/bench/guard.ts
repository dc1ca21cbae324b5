import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { bareEnv, CLI, HOOK } from "../../plugin/support.ts";

const ROUNDS = 60;
/** A command that the guard lets through in planning, and one that it refuses, with the exit code of each. */
const COMMANDS = [
  ["git log --oneline -5 | head -3 && grep -rn 'add(' src 2>/dev/null", 0],
  ["cd src && sed -i 's/a - b/a + b/' add.js > out.txt", 1],
] as const;

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The shipped before-tool hook on a shell command, with a session active, over `node -e 0`. */
export async function measureGuardRatio(): Promise<number> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "oms-bench-")));
  try {
    const place = { cwd: join(folder, "project"), env: bareEnv(join(folder, "home")) };
    mkdirSync(place.cwd);
    const client = new Client({ name: "bench", version: "1" });
    await client.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp"], ...place }));
    await client.callTool({ name: "start", arguments: { goal: "Measure the guard" } }).finally(() => client.close());

    const timeMs = (args: string[], input: string, exit: number): number => {
      const from = performance.now();
      const { status } = spawnSync(process.execPath, args, { ...place, input });
      if (status !== exit) throw new Error(`node ${args.join(" ")} exited with ${status}, not ${exit}`);
      return performance.now() - from;
    };
    const [bare, guard]: number[][] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      const [command, exit] = COMMANDS[round % COMMANDS.length];
      const input = JSON.stringify({
        toolName: "terminal-execute",
        args: { command },
        platform: "snow",
        cwd: place.cwd,
      });
      bare.push(timeMs(["-e", "0"], "", 0));
      guard.push(timeMs([HOOK, "snow", "before-tool"], input, exit));
    }
    return median(guard) / median(bare);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
