import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { OmsError } from "../platform/errors.ts";
import { entriesOf, isLeftOver, removeFolder } from "../platform/folders.ts";
import { privateTempFolder } from "../platform/private-temp.ts";
import { runBounded, SHELL } from "./bounded.ts";
import type { Sandbox } from "./sandbox.ts";

// Standard input closes when the verifier dies, however it dies, and the watcher then ends the group.
const LAUNCHER = `exec 3<&0; (read -r _ <&3; kill -9 0) >/dev/null 2>&1 &
echo started >&2; "$0" -c "$1" </dev/null 2>&1 3<&-`;

export const NO_SANDBOX = "The checks ran without a sandbox: they could reach the network and this user's files.";

/** For machines where bubblewrap does not work. Time and output are bounded; files and the network are not. */
export const unconfined: Sandbox = {
  note: NO_SANDBOX,
  inside: (places) => places,
  canLayer: async () => false,
  async run(request) {
    const { launcher, ...outcome } = await runBounded(
      { file: "/bin/sh", args: ["-c", LAUNCHER, SHELL, request.command], env: request.env },
      request,
    );
    if (!outcome.ended && !launcher.includes("started")) {
      throw new OmsError(`A shell could not be started: ${launcher.trim()}`, "Check that /bin/sh works, then retry.");
    }
    return { ...outcome, leftProcesses: false };
  },
};

/** Tools make sockets in TMPDIR, and a socket's path holds about 100 bytes. Folders of killed runs are removed here. */
export function shortTempFolder(): string {
  const parent = join(realpathSync(privateTempFolder()), "tmp");
  mkdirSync(parent, { recursive: true });
  for (const { name } of entriesOf(parent)) if (isLeftOver(name)) void removeFolder(join(parent, name));
  return mkdtempSync(join(parent, `${process.pid}-`));
}
