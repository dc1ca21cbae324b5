// What /proc says about a process. One that has gone reads as empty, and so does any on a system without /proc.
import { readFileSync } from "node:fs";

export function procFile(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return "";
  }
}

/** The fields that follow the program's name. */
export function statFields(pid: number): string[] {
  const stat = procFile(pid, "stat");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}
