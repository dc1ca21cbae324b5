import { pino } from "pino";
import { redact } from "./redact.ts";

export type Log = import("pino").Logger;

export function openLog(path: string, name: string): Log {
  const file = pino.destination({ dest: path, mkdir: true, sync: true, mode: 0o600, retryEAGAIN: () => false });
  // A log that cannot be written must not take the campaign down; the journal reports a full disk.
  file.on("error", () => {});
  return pino({ name, base: { pid: process.pid }, hooks: { streamWrite: (line) => redact(line) } }, file);
}
