import { writeFileSync } from "node:fs";
import { farewellFile } from "../runtime/paths.ts";
import { Tmux } from "../tmux/tmux.ts";
import type { Repository } from "../workspace/repository.ts";

export async function endSessionWith(repository: Repository, message: string): Promise<void> {
  const tmux = Tmux.of(repository);
  // An error that comes of the session ending is no news, and a later session is not this pane's to end.
  if (!(await tmux.isOwnSession())) return;
  try {
    writeFileSync(farewellFile(repository), message);
  } finally {
    await tmux.tryRun("kill-server");
  }
}
