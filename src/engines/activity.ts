// Neither CLI fires a hook when it waits on a command or is interrupted, so a conversation is also looked at.
import { sandboxedCpuMs } from "../tmux/processes.ts";
import { type Conversation, Interruption } from "./engine.ts";

const LOOK_EVERY_MS = 1000;
/** Past this, a command counts as hung. */
const LONGEST_WAIT_MS = 2 * 3_600_000;
/** A build keeps more of a core busy than this, and a watcher or a server less. */
const WORKING_CPU_SHARE = 0.1;

/** `ended`: the model ended its turn, and something that it started is still running. `interrupted`: someone else did. */
export type Activity = "thinking" | "command" | "ended" | "interrupted";

export interface ActivityWatch {
  /** The model has begun something new. */
  acted(): void;
  stop(): void;
}

/** Reports a wait on a command as progress, and gives up on a CLI that will do nothing more by itself. */
export function watchActivity(
  { patience, pane, hasScratch, onAction }: Pick<Conversation, "patience" | "pane" | "hasScratch" | "onAction">,
  look: () => Activity,
  onTrouble: (trouble: Interruption) => void,
): ActivityWatch {
  let [actedAt, reportedAt] = [performance.now(), performance.now()];
  let idle: { since: number; cpuMs: number } | null = null;

  const onIdle = async (activity: Activity, now: number): Promise<void> => {
    idle ??= { since: now, cpuMs: sandboxedCpuMs() };
    if (now - idle.since < patience.idleMs) return;
    const before = idle;
    idle = { since: now, cpuMs: sandboxedCpuMs() };
    if (activity === "ended") {
      if (idle.cpuMs - before.cpuMs > (now - before.since) * WORKING_CPU_SHARE) return onCommand(now);
      onTrouble(new Interruption("silent", "It ended its turn, and left a command running that does no work."));
    } else if ((await pane.msSinceKey()) >= patience.idleMs) {
      onTrouble(new Interruption("stalled", "It was interrupted in its window, and nobody told it to go on."));
    }
  };
  const onCommand = (now: number): void => {
    if (now - reportedAt < patience.progressMs || now - actedAt > LONGEST_WAIT_MS) return;
    reportedAt = now;
    onAction("Waiting for a command", null);
  };
  const timer = setInterval(() => {
    if (!hasScratch()) return onTrouble(new Interruption("lost", "Its temp folder was removed."));
    const [activity, now] = [look(), performance.now()];
    if (activity === "ended" || activity === "interrupted") return void onIdle(activity, now);
    idle = null;
    if (activity === "command") onCommand(now);
  }, LOOK_EVERY_MS);
  return {
    acted() {
      actedAt = reportedAt = performance.now();
      idle = null;
    },
    stop: () => clearInterval(timer),
  };
}
