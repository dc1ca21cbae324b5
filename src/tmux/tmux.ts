import { randomBytes } from "node:crypto";
import { execa } from "execa";
import { OmsError } from "../platform/errors.ts";
import { packagePath } from "../platform/package.ts";
import { oneLine } from "../platform/text.ts";
import type { Repository } from "../workspace/repository.ts";
import { restoreSocket, socketPath } from "./address.ts";
import { killPaneProcesses, ownerMark } from "./processes.ts";

const TIMEOUT_MS = 20_000;
const SESSION = "=oms:";

export type PaneRole = "conductor" | "board" | "observer" | "watchdog" | "job" | "question";

/** A pane is known by the command that it was started with, which nothing can change afterwards. */
export interface Pane {
  id: string;
  role: PaneRole;
  /** The job or question that it serves, or "-". */
  subject: string;
  nonce: string;
}

export interface Terminal {
  screen(): Promise<string>;
  press(key: string): Promise<void>;
  /** Since the operator last typed in its window. Very long when they are in another. */
  msSinceKey(): Promise<number>;
}

const PANE_LINE = /^(%\d+) .* (conductor|board|observer|watchdog|job|question) ([\w-]+) ([0-9a-f]{16})$/;

export function newNonce(): string {
  return randomBytes(8).toString("hex");
}

/** Left to itself, V8 lets garbage pile up for speed. These panes live all day and do little, so they trade it back. */
const FRUGAL_ROLES: readonly PaneRole[] = ["observer", "watchdog", "board"];

/** Several arguments make tmux run the program itself, with no shell to quote for. */
export function paneCommand(role: PaneRole, subject = "-", nonce = newNonce()): string[] {
  const program = FRUGAL_ROLES.includes(role)
    ? ["--optimize-for-size", packagePath("dist", "frugal-pane.js")]
    : [packagePath("dist", "pane.cjs")];
  return ["env", `OMS_PANE=${nonce}`, process.execPath, ...program, role, subject, nonce];
}

/** tmux expands formats in names, messages and folders. */
const literal = (text: string): string => text.replaceAll("#", "##");

/** One private tmux server, which holds the session `oms`. */
export class Tmux {
  private readonly flags: string[];

  constructor(
    socket: string,
    private readonly beforeRun?: () => Promise<void>,
  ) {
    this.flags = ["-u", "-S", socket, "-f", packagePath("config", "tmux.conf")];
  }

  static of(repository: Repository): Tmux {
    return new Tmux(socketPath(repository), () => restoreSocket(repository));
  }

  async run(...args: string[]): Promise<string> {
    await this.beforeRun?.();
    const result = await execa("tmux", [...this.flags, ...args], {
      timeout: TIMEOUT_MS,
      reject: false,
      stdin: "ignore",
    });
    if (!result.failed) return result.stdout;
    throw new OmsError(
      `tmux ${args[0]} failed: ${result.stderr || result.shortMessage}`,
      "Run `oms doctor` to see why.",
    );
  }

  /** For commands whose target may be gone already. */
  async tryRun(...args: string[]): Promise<string | null> {
    return this.run(...args).catch(() => null);
  }

  /** The arguments of a client that creates the session or joins it. The session ends with its last client. */
  attachArguments(command: readonly string[], env: Readonly<Record<string, string>> = {}): string[] {
    const variables = Object.entries(env).flatMap(([name, value]) => ["-e", `${name}=${value}`]);
    const session = ["new-session", "-A", "-s", "oms", "-n", "conductor", ...variables, ...command];
    return [...this.flags, ...session, ";", "set-option", "-g", "destroy-unattached", "on"];
  }

  static sessionEnvironment(repository: Repository): Record<string, string> {
    return { OMS_ROOT: `${repository.root}/`, OMS_OWNER: ownerMark(repository, newNonce()) };
  }

  /** Whether the session that started this process is still there. */
  async isOwnSession(): Promise<boolean> {
    return (await this.tryRun("show-environment", "-t", "=oms", "OMS_OWNER")) === `OMS_OWNER=${process.env.OMS_OWNER}`;
  }

  /** Oldest first. */
  async panes(): Promise<Pane[]> {
    const lines = (await this.run("list-panes", "-a", "-F", "#{pane_id} #{pane_start_command}")).split("\n");
    return lines
      .flatMap((line) => {
        const [, id, role, subject, nonce] = PANE_LINE.exec(line) ?? [];
        return id && subject && nonce ? [{ id, role: role as PaneRole, subject, nonce }] : [];
      })
      .sort((one, other) => Number(one.id.slice(1)) - Number(other.id.slice(1)));
  }

  /** Opens in the background, and returns the pane's id. */
  openWindow(name: string, cwd: string, command: readonly string[]): Promise<string> {
    const where = ["-t", SESSION, "-n", literal(name), "-c", `${literal(cwd)}/`];
    return this.run("new-window", "-d", "-P", "-F", "#{pane_id}", ...where, ...command);
  }

  /** Never takes the focus, so that what the operator is typing stays where they meant it. */
  async split(pane: string, layout: readonly string[], command: readonly string[]): Promise<string> {
    return await this.run("split-window", "-d", "-P", "-F", "#{pane_id}", "-t", pane, ...layout, ...command);
  }

  /** Gives a pane the focus and its whole window, or gives both back to the window's first pane. */
  async zoom(pane: string, on: boolean): Promise<void> {
    const toggle = [
      "if-shell",
      "-F",
      "-t",
      pane,
      `#{!=:#{window_zoomed_flag},${Number(on)}}`,
      `resize-pane -Z -t ${pane}`,
    ];
    await (on
      ? this.tryRun("select-window", "-t", pane, ";", "select-pane", "-t", pane, ";", ...toggle)
      : this.tryRun(...toggle, ";", "select-pane", "-t", `${SESSION}.{top-left}`));
  }

  async close({ id, nonce }: Pane): Promise<void> {
    killPaneProcesses(nonce);
    await this.tryRun("kill-pane", "-t", id);
  }

  async screen(pane: string): Promise<string> {
    return ((await this.tryRun("capture-pane", "-p", "-t", pane)) ?? "").replace(/\n\s*\n/g, "\n").trim();
  }

  /** The pane, for a program that reads its screen and presses its keys. */
  terminal(pane: string): Terminal {
    return {
      screen: () => this.screen(pane),
      press: async (key) => void (await this.tryRun("send-keys", "-t", pane, key)),
      msSinceKey: async () => {
        const format = "#{?window_active,#{session_activity},0}";
        return Date.now() - Number(await this.tryRun("display-message", "-p", "-t", pane, format)) * 1000;
      },
    };
  }

  async announce(message: string): Promise<void> {
    await this.tryRun("display-message", "--", `${literal(oneLine(message, 300)).replaceAll("%", "%%")} `);
  }

  /** Resolves when a pane has gone since the last call on this channel, and rejects when the server has. */
  async paneGone(channel: "watchdog" | "observer" | "conductor"): Promise<void> {
    await execa("tmux", [...this.flags, "wait-for", channel], { stdin: "ignore" });
  }
}
