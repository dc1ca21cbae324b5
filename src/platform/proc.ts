// What /proc says about a process. One that has gone reads as empty, and so does any on a system without /proc.
import { closeSync, openSync, readSync } from "node:fs";

/** These files have no size, so `readFileSync` would allocate new buffers for each, and a scan reads hundreds. */
const buffer = Buffer.allocUnsafe(64 * 1024);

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
