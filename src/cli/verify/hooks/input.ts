import { OmsError } from "../../../platform/errors.ts";

const MAX_INPUT_MIB = 16;

/** What the hook's host writes to standard input. */
export async function readHookInput(): Promise<string> {
  const fix = "Name this command in the hook's settings, and leave --hook out to run it yourself.";
  if (process.stdin.isTTY) throw new OmsError("--hook reads what its host sends on standard input.", fix);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin) {
    bytes += chunk.length;
    if (bytes > MAX_INPUT_MIB * 1024 * 1024) throw new OmsError(`The hook's input is over ${MAX_INPUT_MIB} MiB.`, fix);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
