// Bare `oms`: check, set up, repair, attach. Nothing is written until every check has passed.

import { rmSync } from "node:fs";
import { execa } from "execa";
import { liveCampaign } from "../campaign/state.ts";
import { loadConfig, writeConfigIfMissing } from "../config/config.ts";
import { refreshSkills } from "../config/skills.ts";
import { attempt, OmsError } from "../platform/errors.ts";
import { readIfPresent } from "../platform/files.ts";
import { privateTempFolder } from "../platform/private-temp.ts";
import { printable } from "../platform/text.ts";
import { farewellFile } from "../runtime/paths.ts";
import { openFacts, openJournal } from "../runtime/services.ts";
import { ensureWatchdog } from "../runtime/session.ts";
import { StatusReader } from "../status/read.ts";
import { statusText } from "../status/text.ts";
import { isSessionLive } from "../tmux/address.ts";
import { isWatched, untilWatched } from "../tmux/presence.ts";
import { killSessionProcesses } from "../tmux/processes.ts";
import { paneCommand, Tmux } from "../tmux/tmux.ts";
import { readPlan } from "../verify/plan.ts";
import { keepHouse } from "../watchdog/housekeeping.ts";
import { adopt, hasMoved } from "../workspace/adopt.ts";
import { Git } from "../workspace/git.ts";
import { headCommit } from "../workspace/operator.ts";
import { findRepository, type Repository } from "../workspace/repository.ts";
import { type GoalOptions, queueGoal, readGoal } from "./goal.ts";
import { codexAbsence, enginesInUse, examinePrograms, requireLinux, requirePrograms } from "./readiness.ts";
import { endSession, repairIfDamaged } from "./repair.ts";

export async function start(given?: GoalOptions): Promise<void> {
  requireLinux();
  const goal = given && readGoal(given);
  const found = findRepository(process.cwd());
  const config = loadConfig();
  const absence = codexAbsence(config);
  const claude_only = config.claude_only || absence !== null;
  requirePrograms(enginesInUse(claude_only));
  await headCommit(found);
  await refuseCommittedState(found);
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new OmsError(
      "OMS works only while you are attached, so it needs a terminal.",
      "Run `oms` in one. `oms status --json` works anywhere.",
    );
  }
  await readPlan(found.root).catch((error) => {
    // A campaign that is under way has its sealed plan, and the watchdog reports the mistake.
    if (goal || !attempt(() => liveCampaign(new StatusReader(found).state()))) throw error;
  });
  // A session that began at the old place still has the old paths.
  if (hasMoved(found)) await endSession(found);
  const findings = isSessionLive(found) ? [] : await examinePrograms({ ...config, claude_only });
  const failures = findings.filter(({ status }) => status === "fail");
  if (failures.length > 0)
    throw new OmsError(failures.map(({ detail }) => detail).join("\n"), failures.map(({ fix }) => fix).join("\n"));
  const warnings = [
    ...config.warnings,
    ...(absence ? [absence] : []),
    ...findings.filter(({ status }) => status === "warn").map(({ detail }) => detail),
  ];
  for (const warning of warnings) console.error(`Warning: ${printable(warning)}`);

  const repository = adopt(found);
  writeConfigIfMissing();
  refreshSkills();
  await repairIfDamaged(repository);
  if (goal) await queueGoal(repository, goal, given.followUp);
  const startedAt = Date.now();
  do await awaitOperator();
  while ((await attach(repository)) === "unwatched");
  printEndings(repository, startedAt);
}

/** A journal that came with the repository would run a stranger's campaign, with answers that the operator never gave. */
async function refuseCommittedState({ root, gitDir }: Repository): Promise<void> {
  const paths = await new Git(gitDir).list(["ls-files", "-z", "--", ":(icase).oms"], { workTree: root });
  const found = paths.find((path) => /^\.oms(\/runtime-v2(\/.*)?)?$/is.test(path));
  if (found)
    throw new OmsError(
      `${found} is committed, and OMS keeps its own journal there.`,
      'Remove it with "git rm -r .oms", or with "git rm -r --cached .oms" if the journal is your own.',
    );
}

async function awaitOperator(): Promise<void> {
  if (await isWatched(process.pid)) return;
  console.log("OMS is paused while the tmux or screen that it runs in is detached. It goes on when you attach.");
  await untilWatched(true);
}

/** Stays attached until the operator leaves OMS's session, or detaches the tmux or screen that `oms` runs in. */
async function attach(repository: Repository): Promise<"left" | "unwatched"> {
  privateTempFolder();
  const tmux = Tmux.of(repository);
  if (isSessionLive(repository)) await ensureWatchdog({ repository, tmux }).catch(() => {});
  rmSync(farewellFile(repository), { force: true });
  const marks = Tmux.sessionEnvironment(repository);
  // Inside the operator's own tmux this is simply another program. The marks are for the panes alone.
  const { TMUX, TMUX_PANE, OMS_OWNER, OMS_PANE, ...env } = process.env;
  // A terminal that is closed takes the session with it, and there is tidying to do after that.
  const ignore = (): void => {};
  process.on("SIGHUP", ignore);
  const running = execa("tmux", tmux.attachArguments(paneCommand("conductor"), marks), {
    cwd: repository.home,
    env,
    extendEnv: false,
    stdio: ["inherit", "inherit", "pipe"],
    reject: false,
  });
  const ended = new AbortController();
  // A client that is terminated detaches, so the work goes on only if someone else is attached too.
  const unwatched = untilWatched(false, ended.signal).then((isSo) => isSo && !ended.signal.aborted && running.kill());
  const client = await running;
  ended.abort();
  // The panes end their own session. This covers the case in which every one of them was killed first.
  if ((await tmux.tryRun("has-session", "-t", "=oms")) === null) {
    killSessionProcesses(marks.OMS_OWNER ?? "");
    await tidyUp(repository);
  }

  const farewell = readIfPresent(farewellFile(repository));
  if (farewell) throw new OmsError(farewell, "Then run `oms` again.");
  if (await unwatched) {
    process.off("SIGHUP", ignore);
    return "unwatched";
  }
  if (client.exitCode !== 0 && client.stderr)
    throw new OmsError(
      `tmux: ${client.stderr}`,
      "Run `oms doctor` to see why. TERM must name a terminal that tmux knows.",
    );
  return "left";
}

/** tmux takes its screen with it, so this prints each goal that ended during the session, and then the current one. */
function printEndings(repository: Repository, since: number): void {
  const reader = new StatusReader(repository);
  const state = reader.state();
  const ended = state.history.flatMap(({ id, endedAt }) =>
    endedAt !== null && endedAt >= since ? [reader.stateOf(id)] : [],
  );
  const { columns } = process.stdout;
  const texts = [...ended, state].map((one) =>
    statusText(reader.status(Date.now(), one), Date.now(), { columns, brief: true }),
  );
  console.log(texts.join(`\n\n${"─".repeat(Math.min(columns, 80))}\n`));
}

/** The watchdog ended with the session, maybe during its housekeeping. What cannot be removed now waits for the next session. */
async function tidyUp(repository: Repository): Promise<void> {
  const journal = openJournal(repository);
  await keepHouse({ repository, facts: openFacts(repository, journal) }).catch(() => {});
  journal.close();
}
