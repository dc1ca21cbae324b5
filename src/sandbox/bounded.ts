import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { onlyPipes } from "./descriptors.ts";
import { LimitWatch } from "./limits.ts";
import type { Outcome, SandboxRequest } from "./sandbox.ts";

export const MAX_OUTPUT_MIB = 32;
const DRAIN_MS = 2000;

export const SHELL = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";

export interface Bounded extends Omit<Outcome, "leftProcesses"> {
  /** Standard error, which carries only the launcher's own words. */
  launcher: string;
}

export interface Launcher {
  file: string;
  args: readonly string[];
  env: Readonly<Record<string, string>>;
  /** How many more pipes it gets, from descriptor 3 on. */
  pipes?: number;
  onSpawn?(child: ChildProcess): void;
}

/** Runs a launcher as a process group, which is killed past any limit, and on exit. */
export async function runBounded(
  { file, args, env, pipes = 0, onSpawn }: Launcher,
  request: SandboxRequest,
): Promise<Bounded> {
  const started = performance.now();
  // Not execa: it reads until every holder of the pipes has gone, and a daemon holds them.
  const stdio = onlyPipes(3 + pipes);
  const child = spawn(file, args, { cwd: request.places.work, env, detached: true, stdio });
  // A launcher that fails before it has read a pipe says why on standard error.
  for (const pipe of child.stdio) pipe?.on("error", () => {});
  onSpawn?.(child);
  const chunks: Buffer[] = [];
  const decoder = new StringDecoder();
  let bytes = 0;
  let launcher = "";
  let ended: Outcome["ended"] = null;
  let drain: NodeJS.Timeout | undefined;

  const end = (reason: Outcome["ended"]): void => {
    ended ??= reason;
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group has gone already.
    }
  };
  const deadline = setTimeout(end, request.timeoutSeconds * 1000, "timeout");
  const abort = (): void => end(null);
  if (request.signal?.aborted) abort();
  request.signal?.addEventListener("abort", abort);
  const { places, layers = [], beside = [], limits } = request;
  const writable = [
    ...Object.values(places),
    ...layers.map(({ changes }) => changes),
    ...beside.map(({ source }) => source),
  ];
  const watch = limits && child.pid ? new LimitWatch(child.pid, writable, limits) : null;
  void watch?.exceeded().then((excess) => excess && end(excess));
  child.stdout?.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    request.onOutput?.(decoder.write(chunk));
    if (bytes <= MAX_OUTPUT_MIB * 1024 * 1024) chunks.push(chunk);
    else end("flood");
  });
  child.stderr?.on("data", (chunk: Buffer) => {
    launcher = (launcher + chunk).slice(0, 10_000);
  });
  child.on("error", (error) => {
    launcher += error.message;
  });
  child.on("exit", () => {
    clearTimeout(deadline);
    watch?.stop();
    end(null);
    drain = setTimeout(() => child.stdio.map((pipe) => pipe?.destroy()), DRAIN_MS);
  });
  const code = await new Promise<number | null>((resolve) => child.on("close", resolve));
  clearTimeout(deadline);
  clearTimeout(drain);
  request.signal?.removeEventListener("abort", abort);
  request.signal?.throwIfAborted();
  const durationMs = Math.round(performance.now() - started);
  // The verdict must not depend on whether a sample fell before the end.
  ended ??= (await watch?.diskExcess()) ?? null;
  return { exit: ended ? null : code, ended, output: Buffer.concat(chunks).toString(), durationMs, launcher };
}
