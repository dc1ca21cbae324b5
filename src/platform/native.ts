import { createRequire } from "node:module";
import { messageOf, OmsError } from "./errors.ts";
import { packagePath } from "./package.ts";
import { shellWord } from "./text.ts";

export function loadNative<Module>(name: string): Module {
  try {
    return createRequire(import.meta.url)(name);
  } catch (error) {
    const [firstSentence] = messageOf(error)
      .replaceAll("\n", " ")
      .split(/\. | Require stack/);
    throw new OmsError(
      `The native module ${name.split("/")[0]} is not built for this Node (${process.version}): ${firstSentence}.`,
      `Install a compiler (sudo apt-get install build-essential python3), then run: cd ${shellWord(packagePath())} && npm rebuild better-sqlite3 node-pty`,
      { cause: error },
    );
  }
}
