// A finished sub-agent's report, or a message that the user typed, waits in a queue for as long as the stop hook keeps
// the turn going. No payload tells of it, but the transcript does.
import { closeSync, existsSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { parseJson } from "../../../platform/text.ts";
import { fieldsOf, textOf } from "../../shapes.ts";

const MAX_BYTES = 4_000_000;
/** What was queued when the host was killed is never taken off. */
const MAX_AGE_MS = 10 * 60_000;

export function hasQueuedMessage(transcript: string): boolean {
  if (!existsSync(transcript) || !statSync(transcript).isFile()) return false;
  let queued = 0;
  for (const line of endOf(transcript).split("\n")) {
    const { type, operation, timestamp } = line.includes('"queue-operation"')
      ? fieldsOf(parseJson(line))
      : fieldsOf({});
    if (type !== "queue-operation" || Date.now() - Date.parse(textOf(timestamp)) > MAX_AGE_MS) continue;
    // In doubt the queue is empty, because a turn that ends with nothing in it ends the loop.
    queued = operation === "enqueue" ? queued + 1 : operation === "dequeue" ? Math.max(0, queued - 1) : 0;
  }
  return queued > 0;
}

function endOf(path: string): string {
  const descriptor = openSync(path, "r");
  try {
    const { size } = fstatSync(descriptor);
    const bytes = Buffer.alloc(Math.min(size, MAX_BYTES));
    readSync(descriptor, bytes, 0, bytes.length, size - bytes.length);
    return bytes.toString();
  } finally {
    closeSync(descriptor);
  }
}
