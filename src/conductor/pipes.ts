// The two named pipes that wakes travel through. A write fails while nobody listens, so the sender knows to try again.
import { closeSync, constants, existsSync, openSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { execaSync } from "execa";

/** A line to the `model` starts a turn. One to the `session` is read by the conductor's own process. */
export type Listener = "model" | "session";

const pipePath = (controlFolder: string, listener: Listener): string =>
  join(controlFolder, listener === "model" ? "wake" : "routine");

export function makePipe(controlFolder: string, listener: Listener): string {
  const path = pipePath(controlFolder, listener);
  if (!existsSync(path)) execaSync("mkfifo", ["-m", "600", path]);
  return path;
}

/** False when nobody is listening just now. */
export function wakeConductor(controlFolder: string, listener: Listener, line: string): boolean {
  try {
    const pipe = openSync(pipePath(controlFolder, listener), constants.O_WRONLY | constants.O_NONBLOCK);
    try {
      writeSync(pipe, `${line}\n`);
    } finally {
      closeSync(pipe);
    }
    return true;
  } catch {
    return false;
  }
}

export function onRoutineWake(controlFolder: string, consume: () => void): void {
  // Held open for writing too, the pipe does not end when a sender closes it.
  const fd = openSync(makePipe(controlFolder, "session"), constants.O_RDWR | constants.O_NONBLOCK);
  new Socket({ fd, writable: false }).on("data", consume);
}
