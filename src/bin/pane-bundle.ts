// The programs of all panes. Each role's modules are loaded only when it runs.
import { describeFailure } from "../cli/fail.ts";
import { must } from "../platform/errors.ts";
import { type PaneRole, Tmux } from "../tmux/tmux.ts";
import { findRepository, type Repository } from "../workspace/repository.ts";

type Arguments = [role: PaneRole, subject: string, nonce: string];

async function run(repository: Repository, [role, subject, nonce]: Arguments): Promise<void> {
  if (role === "board") {
    const [{ runBoard }, { StatusReader }] = await Promise.all([
      import("../cli/board.ts"),
      import("../status/read.ts"),
    ]);
    return runBoard(new StatusReader(repository), Tmux.of(repository));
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

export async function runPane(args: string[]): Promise<void> {
  const repository = findRepository(must(process.env.OMS_ROOT, "repository: this program is started by oms"));
  // A job's worktree may be removed under it.
  process.chdir("/");
  try {
    await run(repository, args as Arguments);
  } catch (error) {
    const message = describeFailure(error);
    console.error(message);
    // Started again, a pane that cannot start would only fail again. The session ends, and `oms` says why.
    await (await import("../runtime/farewell.ts")).endSessionWith(repository, message);
  }
  process.exit(0);
}

/** V8 compiles only what has run, so this loads what jobs and the conductor use. */
export async function warmUp(): Promise<void> {
  await Promise.all([
    import("../jobs/run-job.ts").then(({ runners }) =>
      Promise.all([runners.work(), runners.verify(), runners.grade()]),
    ),
    import("../conductor/conductor.ts"),
    import("../secrets/secretlint.ts").then(({ secretlint }) => secretlint.scan([{ name: "a.txt", text: "a" }])),
    import("../runtime/services.ts"),
    import("@modelcontextprotocol/sdk/server/mcp.js"),
  ]);
}
