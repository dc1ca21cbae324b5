import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import descriptions from "../../../config/plugin/tools.json" with { type: "json" };
import { messageOf, OmsError } from "../../platform/errors.ts";
import { packageVersion } from "../../platform/package.ts";
import { describeNext } from "../guide.ts";
import type { Host } from "../hosts/host.ts";
import { Project } from "../project/project.ts";
import { Refusal } from "../session/stages.ts";
import * as lifecycle from "./lifecycle-tools.ts";
import { prdTool } from "./prd-tool.ts";
import * as session from "./session-tools.ts";
import { learn, state } from "./skill-tools.ts";
import type { Tool } from "./tool.ts";

type ToolName = keyof typeof descriptions;

/** Both hosts put the server's name, "oms", before these. */
export const TOOLS: Readonly<Record<ToolName, Tool>> = {
  start: lifecycle.start,
  "get-state": session.getState,
  "set-stage": session.setStageTool,
  "set-team": session.setTeam,
  "add-task": session.addTask,
  "complete-task": session.completeTask,
  snapshot: session.snapshot,
  learn,
  prd: prdTool,
  state,
  stop: lifecycle.stop,
  resume: lifecycle.resume,
};

export async function callTool(root: string, host: Host, name: string, input: unknown): Promise<string> {
  if (!Object.hasOwn(TOOLS, name))
    throw new OmsError(`There is no tool ${name}.`, `There are: ${Object.keys(TOOLS).join(", ")}.`);
  return Project.during(root, host, async (project) => {
    try {
      return await TOOLS[name as ToolName].call(project, input);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      throw new OmsError(error.problem, describeNext(host, await project.peek()));
    }
  });
}

/** Serves until standard input ends. */
export async function serve(root: string, host: Host): Promise<void> {
  const server = new Server({ name: "oms", version: packageVersion() }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: Object.entries(TOOLS).map(([name, { schema }]) => ({
      name,
      description: descriptions[name as ToolName],
      inputSchema: { ...z.toJSONSchema(schema, { io: "input", target: "draft-7" }), type: "object" },
      // Claude Code would otherwise keep these behind its tool search.
      _meta: { "anthropic/alwaysLoad": true },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    try {
      return { content: [{ type: "text", text: await callTool(root, host, params.name, params.arguments) }] };
    } catch (error) {
      return { content: [{ type: "text", text: messageOf(error) }], isError: true };
    }
  });
  const ended = new Promise((resolve) => process.stdin.once("end", resolve));
  await server.connect(new StdioServerTransport());
  await ended;
}
