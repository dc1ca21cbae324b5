// `codex app-server`: the only way to set or read a goal from outside. It speaks JSON-RPC without the version field.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { z } from "zod";
import { sha256 } from "../../platform/digest.ts";
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import { packageVersion } from "../../platform/package.ts";
import { privateTempFolder } from "../../platform/private-temp.ts";
import { findProgram } from "../../platform/programs.ts";
import { oneLine, parseJson } from "../../platform/text.ts";
import { type Deferred, deferred } from "../../platform/watch.ts";
import { Interruption } from "../engine.ts";
import type { CodexHome } from "./home.ts";

const TIMEOUT_MS = 120_000;
const replySchema = z.object({
  id: z.number(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});

export type Call = <Result>(method: string, params: object, schema: z.ZodType<Result>) => Promise<Result>;

export async function withAppServer<T>(
  home: CodexHome,
  work: (call: Call, userAgent: string) => Promise<T>,
): Promise<T> {
  const options = { cwd: home.path, env: home.env, extendEnv: false, reject: false, timeout: TIMEOUT_MS };
  const child = execa("codex", ["app-server", "--strict-config"], options);
  const exited = child.then(({ stderr, shortMessage }) => {
    throw new Interruption(
      "fault",
      `codex app-server ended: ${oneLine(stderr.slice(-1000) || (shortMessage ?? ""), 1000)}`,
    );
  });
  exited.catch(() => {});
  const pending: Deferred<unknown>[] = [];
  createInterface({ input: child.stdout }).on("line", (line) => {
    const { data } = replySchema.safeParse(parseJson(line));
    if (data?.error) pending[data.id]?.reject(new Interruption("fault", `codex app-server: ${data.error.message}`));
    else if (data) pending[data.id]?.resolve(data.result);
  });
  const send = (message: object): boolean => child.stdin.write(`${JSON.stringify(message)}\n`);
  const call: Call = async (method, params, schema) => {
    const reply = deferred<unknown>();
    send({ id: pending.push(reply) - 1, method, params });
    return schema.parse(await Promise.race([reply.promise, exited]));
  };
  try {
    const clientInfo = { name: "oms", version: packageVersion() };
    const { userAgent } = await call("initialize", { clientInfo }, z.object({ userAgent: z.string() }));
    send({ method: "initialized" });
    return await work(call, userAgent);
  } finally {
    child.stdin.end();
    await child;
  }
}

const runtimeFile = (): string => join(privateTempFolder(), `codex-${sha256(findProgram("codex") ?? "").slice(0, 12)}`);

/** `codex` on PATH may be any wrapper. A running Codex links its helpers to the real program, which is how to find it. */
export function rememberRuntime(home: CodexHome): void {
  const temp = join(home.path, "tmp");
  const files = existsSync(temp) ? readdirSync(temp, { recursive: true, encoding: "utf8" }) : [];
  const helper = files.find((file) => file.endsWith("/codex-linux-sandbox"));
  if (!helper) throw new Interruption("fault", `Codex made no sandbox helper under ${temp}.`);
  const program = realpathSync(join(temp, helper));
  if (readIfPresent(runtimeFile()) !== program) writeAtomic(runtimeFile(), program);
}

/** The paths that Codex needs inside its own sandbox. */
export async function codexRuntime(home: CodexHome): Promise<string[]> {
  if (!existsSync(readIfPresent(runtimeFile()) ?? "")) await withAppServer(home, async () => rememberRuntime(home));
  const program = readIfPresent(runtimeFile()) ?? "";
  const bundled = ["codex-path", "codex-resources"].map((name) => join(dirname(dirname(program)), name));
  return [program, ...bundled.filter((folder) => existsSync(folder))];
}
