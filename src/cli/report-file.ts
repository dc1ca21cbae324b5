import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, OmsError } from "../platform/errors.ts";

export function writeReport(file: string, html: string): void {
  explainingFailure(() => writeFileSync(file, html));
}

/** For use before long work, so that a mistyped path does not waste it. */
export function ensureWritable(file: string): void {
  explainingFailure(() => {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isDirectory()) throw new Error(`${file} is a folder`);
    accessSync(stats ? file : dirname(file), constants.W_OK);
  });
}

function explainingFailure(work: () => void): void {
  try {
    work();
  } catch (error) {
    throw new OmsError(
      `The report cannot be written: ${messageOf(error)}`,
      "Name a file in a folder that you can write to.",
    );
  }
}
