// What every long-lived pane does: begin the session once, keep the watchdog alive, and take everything along when it ends.
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, must } from "../platform/errors.ts";
import { writeAtomic } from "../platform/files.ts";
import { serverPidFile } from "../tmux/address.ts";
import { killLeftovers, killSessionProcesses } from "../tmux/processes.ts";
import { paneCommand, type Tmux } from "../tmux/tmux.ts";
import type { Services } from "./services.ts";

/** A companion that cannot start is tried again at this pace, not in a spin. */
const RESTART_PAUSE_MS = 300;

/** The long-lived processes of a session. */
type Companion = "conductor" | "observer" | "watchdog";

/** Resolves false when an older pane has the same role, in which case this one must leave. */
export async function joinSession({ repository, facts, tmux, config }: Services, role: Companion): Promise<boolean> {
  const owner = must(process.env.OMS_OWNER, "session mark");
  process.on("SIGHUP", () => void onHangUp(tmux, owner));
  const oldest = (await tmux.panes()).find((pane) => pane.role === role);
  if (oldest?.nonce !== process.env.OMS_PANE) return false;
  killLeftovers(repository, owner);
  // Record what the last session's jobs posted first, because `session.started` makes their facts stale.
  facts.drain();
  const routineWakes = config.conductor_turns === "when_needed";
  const settings = { routineWakes, claudeOnly: config.claude_only };
  if (facts.record(`session:${owner}`, { type: "session.started", ...settings, checkout: repository.id })) {
    writeAtomic(serverPidFile(repository), await tmux.run("display-message", "-p", "#{pid}"));
  }
  return true;
}

/** tmux only hangs up on a pane, which a process that called setsid or nohup never hears. */
async function onHangUp(tmux: Tmux, owner: string): Promise<void> {
  if (!(await tmux.isOwnSession())) killSessionProcesses(owner);
  process.exit(0);
}

export async function ensureWatchdog({ repository, tmux }: Pick<Services, "repository" | "tmux">): Promise<void> {
  if ((await tmux.panes()).some(({ role }) => role === "watchdog")) return;
  await tmux.openWindow("watchdog", repository.home, paneCommand("watchdog"));
}

/** Runs `work` now, and again each time that a pane has gone. */
export async function onEachPaneGone(services: Services, role: Companion, work: () => Promise<void>): Promise<never> {
  for (;;) {
    await survive(services, work);
    await sleep(RESTART_PAUSE_MS);
    await services.tmux.paneGone(role).catch(() => {});
  }
}

let lastComplaint = { message: "", at: 0 };

/** A companion outlives a full disk or a failed command: it says so, and tries again on its next round. */
export async function survive({ log, tmux }: Services, work: () => void | Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const message = messageOf(error);
    if (message === lastComplaint.message && performance.now() - lastComplaint.at < 8000) return;
    lastComplaint = { message, at: performance.now() };
    log.error({ err: error }, "a round failed");
    await tmux.announce(message);
  }
}
