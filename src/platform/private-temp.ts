import { lstatSync, mkdirSync } from "node:fs";
import { OmsError } from "./errors.ts";

/** For sockets. It is short, since a socket's path holds 107 bytes, and the same from every shell, whatever TMPDIR says. */
export const PRIVATE_TEMP = `/tmp/oms-${process.getuid?.()}`;

export function privateTempFolder(): string {
  mkdirSync(PRIVATE_TEMP, { recursive: true, mode: 0o700 });
  const stats = lstatSync(PRIVATE_TEMP);
  if (stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0) return PRIVATE_TEMP;
  throw new OmsError(`${PRIVATE_TEMP} is not a folder that only you can use.`, "Remove it, then try again.");
}
