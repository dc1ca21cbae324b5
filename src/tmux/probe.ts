import { rmSync } from "node:fs";
import { join } from "node:path";
import type * as Pty from "node-pty";
import { OmsError } from "../platform/errors.ts";
import { loadNative } from "../platform/native.ts";
import { privateTempFolder } from "../platform/private-temp.ts";
import { oneLine } from "../platform/text.ts";
import { waitFor } from "../platform/watch.ts";
import { killPaneProcesses, markedProcesses } from "./processes.ts";
import { newNonce, Tmux } from "./tmux.ts";

const PATIENCE = { timeoutMs: 10_000, everyMs: 30 };

/** Attends a scratch session, started just as a campaign's is, and sees that it dies when its client leaves. */
export async function probeAttendance(): Promise<string> {
  const nonce = newNonce();
  const socket = join(privateTempFolder(), `probe-${nonce}`);
  const tmux = new Tmux(socket);
  const isRunning = (): boolean => markedProcesses((variable) => variable === `OMS_PANE=${nonce}`).length > 0;
  const env = { PATH: process.env.PATH, TERM: "xterm" };
  const client = loadNative<typeof Pty>("node-pty").spawn(
    "tmux",
    tmux.attachArguments(["sleep", "60"], { OMS_PANE: nonce }),
    { env },
  );
  let output = "";
  let exited = false;
  client.onData((data) => {
    output += data;
  });
  client.onExit(() => {
    exited = true;
  });
  try {
    await waitFor(() => exited || isRunning(), PATIENCE);
    if (!isRunning())
      throw new OmsError(`tmux does not start a session: ${oneLine(output, 300)}`, "Install tmux 3.2 or newer.");
    await tmux.run("detach-client", "-s", "=oms");
    if (await waitFor(() => !isRunning(), PATIENCE)) return "a tmux session dies when its client detaches";
    throw new OmsError(
      "A tmux session went on after its client had detached.",
      "Install your distribution's own tmux, 3.2 or newer.",
    );
  } finally {
    killPaneProcesses(nonce);
    if (!exited) client.kill();
    rmSync(socket, { force: true });
  }
}
