#!/usr/bin/env node
// What runs in each pane of OMS's tmux session. It is no command for people.
import { must } from "../base/errors.ts";
import { describeFailure } from "../cli/fail.ts";
import type { PaneRole } from "../tmux/tmux.ts";
import { findRepository, type Repository } from "../workspace/repository.ts";

const [role, subject, nonce] = process.argv.slice(2) as [PaneRole, string, string];

async function run(repository: Repository): Promise<void> {
  if (role === "board") {
    const [{ watchBoard }, { StatusReader }] = await Promise.all([
      import("../status/board.ts"),
      import("../status/read.ts"),
    ]);
    return watchBoard(new StatusReader(repository), true);
  }
  const { openJournal, openProject } = await import("../loop/project.ts");
  const journal = openJournal(repository);
  const project = openProject(repository, role, journal);
  switch (role) {
    case "job":
      return (await import("../loop/jobs/run-job.ts")).runJob(project, subject, nonce);
    case "observer":
      return (await import("../companions/observer.ts")).runObserver(project);
    case "watchdog":
      return (await import("../companions/watchdog.ts")).runWatchdog(project);
    case "conductor":
      return (await import("../capabilities/conductor.ts")).runConductor(project, journal);
    case "question":
      return (await import("../capabilities/consent.ts")).askConsent(project, journal, subject);
  }
}

const repository = findRepository(must(process.env.OMS_ROOT, "repository: this program is started by oms"));
// A job's worktree may be removed under it.
process.chdir("/");
try {
  await run(repository);
} catch (error) {
  const message = describeFailure(error);
  console.error(message);
  // Started again, a pane that cannot start would only fail again. The session ends, and `oms` says why.
  await (await import("../cli/farewell.ts")).endSessionWith(repository, message);
}
process.exit(0);
