import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { printable } from "../platform/text.ts";

const KEPT_CHARS = 100_000;
const WRITE_EVERY_MS = 300;

/** Keeps the end of what the sandbox prints in a file, for the board. It is no evidence, and may skip a flood's middle. */
export function liveOutput(file: string, redact: (text: string) => string): (text: string) => void {
  let tail = "";
  let isDue = false;
  const trim = (): void => {
    // Cut between lines, so that no secret is cut in two before it is masked.
    if (tail.length > KEPT_CHARS) tail = tail.slice(-KEPT_CHARS).replace(/^.*/, "…");
  };
  const write = (): void => {
    isDue = false;
    trim();
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.new`, redact(printable(tail)));
      renameSync(`${file}.new`, file);
    } catch {
      // A disk that cannot take it does not end the check.
    }
  };
  return (text) => {
    tail += text;
    if (tail.length > 10 * KEPT_CHARS) trim();
    if (!isDue) setTimeout(write, WRITE_EVERY_MS).unref();
    isDue = true;
  };
}
