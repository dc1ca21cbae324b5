// A file or folder that the operator's shell holds open passes through Node and bubblewrap into the sandbox.
import { openSync, readdirSync } from "node:fs";
import { devNull } from "node:os";
import { attempt } from "../platform/errors.ts";
import { procFile } from "../platform/proc.ts";

const CLOSE_ON_EXEC = 0o2000000;

let nothing: number | undefined;

/** The `stdio` of a child that gets `pipes` pipes, and /dev/null in place of any other descriptor that it would inherit. */
export function onlyPipes(pipes: number): ("pipe" | "ignore" | number)[] {
  const inherited = (attempt(() => readdirSync("/proc/self/fd")) ?? []).map(Number).filter(isInherited);
  return Array.from({ length: Math.max(pipes, ...inherited.map((descriptor) => descriptor + 1)) }, (_, descriptor) => {
    if (descriptor < pipes) return "pipe";
    if (!inherited.includes(descriptor)) return "ignore";
    nothing ??= openSync(devNull, "r");
    return nothing;
  });
}

function isInherited(descriptor: number): boolean {
  const flags = /^flags:\s+(\d+)/m.exec(procFile(process.pid, `fdinfo/${descriptor}`))?.[1];
  return flags !== undefined && (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
}
