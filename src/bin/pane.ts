#!/usr/bin/env node
import { describeFailure } from "../cli/fail.ts";
// What runs in each pane of OMS's tmux session. It is no command for people.
import { must } from "../platform/errors.ts";
import { type PaneRole, Tmux } from "../tmux/tmux.ts";
import { findRepository, type Repository } from "../workspace/repository.ts";

const [role, subject, nonce] = process.argv.slice(2) as [PaneRole, string, string];

async function run(repository: Repository): Promise<void> {
  if (role === "board") {
    const [{ watchBoard }, { StatusReader }] = await Promise.all([
      import("../status/watch.ts"),
      import("../status/read.ts"),
    ]);
    return watchBoard(new StatusReader(repository), Tmux.of(repository));
  }
  const { openJournal, openServices } = await import("../runtime/services.ts");
  const journal = openJournal(repository);
  const services = openServices(repository, role, journal);
  switch (role) {
    case "job":
      return (await import("../jobs/run-job.ts")).runJob(services, subject, nonce);
    case "observer":
      return (await import("../observer/observer.ts")).runObserver(services);
    case "watchdog":
      return (await import("../watchdog/watchdog.ts")).runWatchdog(services);
    case "conductor":
      return (await import("../conductor/conductor.ts")).runConductor(services, journal);
    case "question":
      return (await import("../conductor/consent.ts")).askConsent(services, journal, subject);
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
  await (await import("../runtime/farewell.ts")).endSessionWith(repository, message);
}
process.exit(0);
