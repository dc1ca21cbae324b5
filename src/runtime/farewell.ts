import { writeFileSync } from "node:fs";
import { Tmux } from "../tmux/tmux.ts";
import type { Repository } from "../workspace/repository.ts";
import { farewellFile } from "./paths.ts";

export async function endSessionWith(repository: Repository, message: string): Promise<void> {
  const tmux = Tmux.of(repository);
  // If this pane's session is already gone, that caused the error, and any newer session must be left running.
  if (!(await tmux.isOwnSession())) return;
  try {
    writeFileSync(farewellFile(repository), message);
  } finally {
    await tmux.tryRun("kill-server");
  }
}
