// Moves facts from the inbox to the journal, and wakes the conductor when there is a step to take. It starts no work.
import { statSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { liveCampaign } from "../campaign/state.ts";
import { wakeConductor } from "../conductor/pipes.ts";
import { Waker } from "../conductor/waker.ts";
import { watchFolder } from "../platform/watch.ts";
import { advancingFile, conductorFolder, inboxFolder } from "../runtime/paths.ts";
import type { Services } from "../runtime/services.ts";
import { ensureWatchdog, joinSession, onEachPaneGone, survive } from "../runtime/session.ts";
import { Attention } from "./attention.ts";
import type { GitHubObserver } from "./github.ts";

const CLOCK_JUMP_MS = 30_000;
const LONGEST_ADVANCE_MS = 60_000;
const REDELIVER_MS = 40;

export async function runObserver(services: Services): Promise<void> {
  if (!(await joinSession(services, "observer"))) return;
  console.log("The observer journals what jobs and GitHub report, and wakes the conductor.");
  // `fetch` parses HTTP in WebAssembly, and optimising that parser takes 20 MB.
  setFlagsFromString("--no-wasm-tier-up --no-wasm-dynamic-tiering");
  const { repository, facts } = services;
  const waker = new Waker(facts, (wake) =>
    wakeConductor(conductorFolder(repository), facts.state().routineWakes ? "session" : "model", `wake ${wake}`),
  );
  const attention = new Attention(services);
  let github: Promise<GitHubObserver> | undefined;
  let clockOffset = Date.now() - performance.now();
  let again: NodeJS.Timeout | undefined;

  const observe = (): void => {
    const jumpMs = Date.now() - performance.now() - clockOffset;
    // This comes before any wake, so that a deadline which passed in a suspend is asked about and not enforced.
    if (Math.abs(jumpMs) > CLOCK_JUMP_MS && liveCampaign(facts.state())) {
      facts.record(`resumed:${Date.now()}`, { type: "session.resumed", jumpMs: Math.round(jumpMs) });
    }
    clockOffset += jumpMs;
    facts.drain();
    const advancingSince = statSync(advancingFile(repository), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Math.abs(Date.now() - advancingSince) > LONGEST_ADVANCE_MS && !waker.tick(Date.now(), performance.now())) {
      clearTimeout(again);
      again = setTimeout(round, REDELIVER_MS);
    }
    void survive(services, () => attention.update());
    const { campaign, pulls } = facts.state();
    if (!campaign?.remote && !pulls.some(({ sight }) => sight.state === "open")) return;
    github ??= import("./github.ts").then(({ GitHubObserver }) => new GitHubObserver(services));
    void survive(services, async () => (await github)?.pollIfDue());
    void survive(services, async () => (await github)?.unowned.pollIfDue());
  };
  const round = (): void => void survive(services, observe);
  watchFolder(inboxFolder(repository), round);
  round();
  await onEachPaneGone(services, "observer", () => ensureWatchdog(services));
}
