// OMS's tools are served by the process that owns the pane. The CLI reaches it through socat, with no Node to start.
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { z } from "zod";
import { packageVersion } from "../platform/package.ts";
import type { Deferred } from "../platform/watch.ts";

type Content = string | { image: Buffer; mediaType: string };
export type ToolResult = Content | Content[];

export interface Tool {
  name: string;
  description: string;
  input: z.ZodType;
  /** Gets only input that passed the schema. What it throws goes back to the model as an error. */
  run(input: never): ToolResult | Promise<ToolResult>;
}

export function tool<Input>(
  name: string,
  description: string,
  input: z.ZodType<Input>,
  run: (input: Input) => ToolResult | Promise<ToolResult>,
): Tool {
  return { name, description, input, run };
}

/** Both CLIs cut a long tool result short, Codex by its bytes and Claude by its tokens. Claude also cuts a file at 2,000 lines. */
const PAGE = { bytes: 24_000, lines: 1500 };

export function pagesOf(text: string): string[] {
  const pages: string[] = [];
  const buffer = new Uint8Array(PAGE.bytes);
  for (let rest = text; rest; ) {
    const { read } = new TextEncoder().encodeInto(rest, buffer);
    const page = rest
      .slice(0, read)
      .split(/(?<=\n)/, PAGE.lines)
      .join("");
    pages.push(page.toWellFormed());
    rest = rest.slice(page.length);
  }
  return pages;
}

export function assignmentTool(read: () => string | Promise<string>): Tool {
  const input = z.object({ page: z.int().min(1).optional() });
  const description = "Read your assignment again, if it is no longer in your context. A long one has several pages.";
  return tool("read_assignment", description, input, async ({ page = 1 }) => {
    const pages = pagesOf(await read());
    const more = `\n\n[Page ${page} of ${pages.length}. Call read_assignment with page ${page + 1}.]`;
    return (pages[page - 1] ?? "") + (page < pages.length ? more : "");
  });
}

/** The call is never answered: the CLI is ended instead, which spares a last model request. */
export function settle<Result>(result: Deferred<Result>, value: Result): Promise<never> {
  result.resolve(value);
  return new Promise(() => {});
}

const SOCKET = "tools.sock";

/** The server entry for a CLI's config. The socket is named from inside its folder, so the path may be any length. */
export function toolCommand(folder: string): { command: string; args: string[] } {
  return { command: "/bin/sh", args: ["-c", `cd "$0" && exec socat STDIO UNIX-CONNECT:${SOCKET}`, folder] };
}

/** This file appears once the CLI has been sent the list of tools. */
export function toolsListedFile(folder: string): string {
  return join(folder, "tools-listed");
}

function contentOf(result: Content) {
  return typeof result === "string"
    ? { type: "text" as const, text: result }
    : { type: "image" as const, data: result.image.toString("base64"), mimeType: result.mediaType };
}

/** Returns the function that stops serving. */
export async function serveTools(folder: string, tools: readonly Tool[]): Promise<() => void> {
  // Most jobs serve no tools, and the SDK is slow to load.
  const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  rmSync(join(folder, SOCKET), { force: true });
  const listener = createServer((socket) => {
    socket.on("error", () => {});
    const server = new McpServer({ name: "oms", version: packageVersion() });
    for (const { name, description, input, run } of tools) {
      server.registerTool(name, { description, inputSchema: input }, async (value: unknown) => ({
        content: [await run(value as never)].flat().map(contentOf),
      }));
    }
    const transport = new StdioServerTransport(socket, socket);
    const send = transport.send.bind(transport);
    transport.send = async (message) => {
      await send(message);
      if ("result" in message && "tools" in message.result) writeFileSync(toolsListedFile(folder), "");
    };
    void server.connect(transport);
  });
  const handle = openSync(folder, "r");
  await new Promise<void>((resolve, reject) =>
    listener.on("error", reject).listen(`/proc/self/fd/${handle}/${SOCKET}`, resolve),
  );
  return () => {
    listener.close();
    closeSync(handle);
  };
}
