// Recovery only: at once when a pane goes, and on a timer for what goes quiet.
import { setTimeout as sleep } from "node:timers/promises";
import type { Services } from "../runtime/services.ts";
import { joinSession, onEachPaneGone, survive } from "../runtime/session.ts";
import { killStrayPanes } from "../tmux/processes.ts";
import { paneCommand } from "../tmux/tmux.ts";
import { keepHouse } from "./housekeeping.ts";
import { Recovery } from "./recovery.ts";
import { watchSurroundings } from "./surroundings.ts";

const BOARD_WIDTH = "40%";
const CONDUCTOR_WIDTH = "60%";

export async function runWatchdog(services: Services): Promise<void> {
  if (!(await joinSession(services, "watchdog"))) return;
  const { config, tmux } = services;
  console.log(
    `The watchdog repairs the session when a pane dies, and checks for stalls every ${config.watchdog_minutes} min.`,
  );
  const recovery = new Recovery(services.facts, config.stall_minutes * 60_000);
  watchSurroundings(services, recovery);
  const livingNonces = async (): Promise<string[]> => (await tmux.panes()).map(({ nonce }) => nonce);
  let starting = true;
  let tidying = Promise.resolve();
  let busy = Promise.resolve();
  const repair = (): Promise<void> => {
    busy = busy.then(() =>
      survive(services, async () => {
        await killStrayPanes(livingNonces);
        await restorePanes(services, starting ? null : recovery);
        starting = false;
        await recovery.noticeDeadPanes(livingNonces);
        // Apart from the repairs, which must not wait for a large folder to go.
        tidying = tidying.then(() => survive(services, () => keepHouse(services)));
      }),
    );
    return busy;
  };
  void onEachPaneGone(services, "watchdog", repair);

  for (;;) {
    await sleep(config.watchdog_minutes * 60_000);
    await survive(services, async () => {
      recovery.noticeStalls(performance.now());
      if (!recovery.isWakeLost(Date.now())) return;
      recovery.note("The conductor did not answer a wake, and is restarted.");
      for (const pane of await tmux.panes()) if (pane.role === "conductor") await tmux.close(pane);
    });
    await repair();
  }
}

async function restorePanes({ tmux, repository }: Services, recovery: Recovery | null): Promise<void> {
  const panes = await tmux.panes();
  const [conductor, board, observer] = ["conductor", "board", "observer"].map(
    (role) => panes.find((pane) => pane.role === role)?.id,
  );
  if (!observer) {
    await tmux.openWindow("observer", repository.home, paneCommand("observer"));
    recovery?.note("The observer had died, and is restarted.");
  }
  let main = conductor;
  if (!main) {
    const command = paneCommand("conductor");
    main = await (board
      ? tmux.split(board, ["-h", "-b", "-l", CONDUCTOR_WIDTH], command)
      : tmux.openWindow("conductor", repository.home, command));
    await tmux.tryRun("select-window", "-t", main, ";", "select-pane", "-t", main);
    recovery?.note("The conductor had died, and is restarted.");
  }
  // In a terminal too small to split, the conductor has it all.
  if (!board) await tmux.split(main, ["-h", "-l", BOARD_WIDTH], paneCommand("board")).catch(() => {});
}
