import { fstatSync, writeSync } from "node:fs";
import { codeOf } from "../platform/errors.ts";
import { StatusReader } from "../status/read.ts";
import { statusText } from "../status/text.ts";
import { findRepository } from "../workspace/repository.ts";

export function printStatus(
  json: boolean,
  reader = new StatusReader(findRepository(process.cwd())),
  state = reader.state(),
): void {
  const status = reader.status(Date.now(), json ? reader.wholeState(state) : state);
  const columns = fstatSync(1).isCharacterDevice() ? process.stdout.columns : undefined;
  let bytes = Buffer.from(`${json ? JSON.stringify(status, null, 2) : statusText(status, Date.now(), { columns })}\n`);
  // Making `process.stdout` takes longer than reading the journal, so it is used only when the pipe is full.
  try {
    while (bytes.length > 0) bytes = bytes.subarray(writeSync(1, bytes));
  } catch (error) {
    if (codeOf(error) === "EAGAIN") process.stdout.write(bytes);
    else if (codeOf(error) !== "EPIPE") throw error;
  }
}
