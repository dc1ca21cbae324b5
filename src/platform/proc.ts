// What /proc says about a process. One that has gone reads as empty, and so does any on a system without /proc.
import { closeSync, openSync, readSync } from "node:fs";

/** These files have no size, so `readFileSync` would allocate new buffers for each, and a scan reads hundreds. */
const buffer = Buffer.allocUnsafe(64 * 1024);
const MAX_EXEC_MS = 1000;

export function procFile(pid: number, file: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(`/proc/${pid}/${file}`, "r");
    let text = "";
    for (;;) {
      const length = readSync(descriptor, buffer, 0, buffer.length, null);
      if (length === 0) return text;
      text += buffer.toString("latin1", 0, length);
    }
  } catch {
    return "";
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** The fields that follow the program's name. */
export function statFields(pid: number): string[] {
  const stat = procFile(pid, "stat");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

/** Its `NAME=value` entries. They read as empty while a process is starting another program, so this waits for that. */
export function environmentOf(pid: number): string[] {
  const deadline = Date.now() + MAX_EXEC_MS;
  // A whole exec can pass between opening the file and reading it, so one empty read proves nothing.
  for (let emptyReads = 0; emptyReads < 2 && Date.now() < deadline; emptyReads = isInExec(pid) ? 0 : emptyReads + 1) {
    const text = procFile(pid, "environ");
    if (text) return text.split("\0");
  }
  return [];
}

/** The new program has its memory, but its code is not loaded yet. */
function isInExec(pid: number): boolean {
  const [memoryBytes, , , startOfCode] = statFields(pid).slice(20);
  return Number(memoryBytes) > 0 && startOfCode === "0";
}
