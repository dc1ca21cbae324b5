// The operator's terminal. It is a private tmux, which shows exactly what a person would see.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import pty from "node-pty";
import { waitFor } from "../../../../src/platform/watch.ts";

const SIZE = { cols: 160, rows: 60 };
const SETTLE_MS = 1000;

export class Terminal {
  constructor({ folder, repo, env }) {
    Object.assign(this, { server: ["-u", "-f", "/dev/null", "-S", join(folder, "terminal.sock")], repo, env });
  }

  tmux(args, options) {
    return execa("tmux", [...this.server, ...args], { cwd: this.repo, env: this.env, extendEnv: false, ...options });
  }

  /** Runs `command`, and a shell after it. A client stays attached, since OMS pauses where nobody is. */
  async open(command) {
    const plain = ["env", "-u", "TMUX", "-u", "TMUX_PANE", `TERM=${this.env.TERM}`];
    const session = [
      "new-session",
      ...plain,
      "bash",
      "-c",
      `${command}\nexec bash --norc`,
      ";",
      "set",
      "status",
      "off",
    ];
    const client = pty.spawn("tmux", [...this.server, ...session], { cwd: this.repo, env: this.env, ...SIZE });
    await new Promise((resolve, reject) => {
      client.onData(resolve);
      client.onExit(() => reject(new Error("The operator's terminal did not start.")));
    });
  }

  async screen() {
    return (await this.tmux(["capture-pane", "-p"])).stdout.replace(/\n{3,}/g, "\n\n");
  }

  press(...keys) {
    return this.afterChange(() => this.tmux(["send-keys", "--", ...keys]), 2000);
  }

  /** A CLI takes an Enter that arrives with a paste as a part of it, so the text must show first. */
  async type(text) {
    if (text) {
      await this.tmux(["load-buffer", "-"], { input: text });
      await this.afterChange(() => this.tmux(["paste-buffer", "-p", "-d"]), 30_000);
    }
    await this.press("Enter");
  }

  async afterChange(act, timeoutMs) {
    const before = await this.screen();
    await act();
    await waitFor(async () => (await this.screen()) !== before, { timeoutMs, everyMs: 200 });
    await sleep(SETTLE_MS);
  }

  close() {
    return this.tmux(["kill-server"], { reject: false });
  }
}
