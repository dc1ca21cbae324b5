// What can change under a running session: the repository's place, the socket in /tmp, and the operator's settings.
import { watchFile } from "node:fs";
import { join } from "node:path";
import { configPath } from "../config/config.ts";
import { sessionConfig } from "../config/last-good.ts";
import { messageOf } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import { endSessionWith } from "../runtime/farewell.ts";
import type { Services } from "../runtime/services.ts";
import { survive } from "../runtime/session.ts";
import { restoreSocket } from "../tmux/address.ts";
import { mistakeInSettings, SETTINGS_FILE } from "../verify/settings.ts";
import { requireInPlace } from "../workspace/repository.ts";
import type { Recovery } from "./recovery.ts";

const LOOK_EVERY_MS = 1000;

export function watchSurroundings(services: Services, recovery: Recovery): void {
  const { repository, tmux } = services;
  const look = async (): Promise<void> => {
    await restoreSocket(repository);
    try {
      requireInPlace(repository);
    } catch (error) {
      await endSessionWith(repository, messageOf(error));
    }
  };
  setInterval(() => void survive(services, look), LOOK_EVERY_MS);

  // Both files share one report, so that fixing one does not announce that all is well while the other is wrong.
  let reported = "";
  const readSettings = async (): Promise<void> => {
    const mistakes = [sessionConfig(repository.home).mistake, mistakeInSettings(repository.root)]
      .flatMap((mistake) => (mistake ? [oneLine(mistake, 600)] : []))
      .join(" ");
    if (mistakes === reported) return;
    reported = mistakes;
    const news = mistakes ? `The last good settings go on. ${mistakes}` : "The settings are good again.";
    recovery.note(news);
    await tmux.announce(news);
  };
  for (const file of [configPath(), join(repository.root, SETTINGS_FILE)]) {
    watchFile(file, { interval: LOOK_EVERY_MS }, () => void survive(services, readSettings));
  }
  void survive(services, readSettings);
}
