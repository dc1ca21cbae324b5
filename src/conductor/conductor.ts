// The process in the conductor's pane: it serves the four tools, and keeps one interactive Claude running in front of them.
import { mkdirSync } from "node:fs";
import type { Fact } from "../campaign/events.ts";
import { CONDUCTOR_ENGINE } from "../campaign/job/roster.ts";
import { liveCampaign, parkedUntil, replacementFor } from "../campaign/state.ts";
import { renderSkill } from "../config/skills.ts";
import { Allowance } from "../engines/claude/allowance.ts";
import { closeLimitMenu } from "../engines/claude/limit-menu.ts";
import { type ClaudeSession, startClaude } from "../engines/claude/session.ts";
import { Interruption } from "../engines/engine.ts";
import { OmsError } from "../platform/errors.ts";
import { CampaignLoop } from "../runtime/campaign-loop.ts";
import type { CampaignJournal } from "../runtime/facts.ts";
import { endSessionWith } from "../runtime/farewell.ts";
import { advancingFile, conductorFolder } from "../runtime/paths.ts";
import { RealWorld } from "../runtime/real-world.ts";
import type { Services } from "../runtime/services.ts";
import { ensureWatchdog, joinSession, onEachPaneGone, survive } from "../runtime/session.ts";
import { acceptance } from "./accept.ts";
import { Announcer } from "./announcer.ts";
import { fullBriefing, greeting, newsLine, updateLines } from "./briefing.ts";
import { conductorProfile, leaveUpdate, readPrompt, warnWhileParked } from "./hooks.ts";
import { OperatorVoice } from "./operator-voice.ts";
import { onRoutineWake, wakeConductor } from "./pipes.ts";
import { Router } from "./router.ts";
import { conductorTools } from "./tools.ts";

const ANNOUNCE_EVERY_MS = 500;
const GUARD_EVERY_MS = 250;

export async function runConductor(services: Services, journal: CampaignJournal): Promise<void> {
  if (!(await joinSession(services, "conductor"))) return;
  const { repository, facts, config, tmux } = services;
  const world = new RealWorld(services, (request) => acceptance(services, request));
  const router = new Router(new CampaignLoop(journal, facts, world), advancingFile(repository));
  void onEachPaneGone(services, "conductor", () => ensureWatchdog(services));
  const controlFolder = conductorFolder(repository);
  mkdirSync(controlFolder, { recursive: true, mode: 0o700 });

  const state = facts.state();
  const voice = new OperatorVoice();
  const post = (fact: Fact): void => void survive(services, () => facts.inbox.post(fact));
  let conversation: string | null = null;
  const hearOperator = (): OperatorVoice => {
    claude.listen();
    return voice;
  };
  const announcer = new Announcer(state, (latest, news) =>
    wakeConductor(controlFolder, "model", newsLine(latest, Date.now(), news)),
  );
  const announce = (): void => {
    // A tool's advance tells its own result.
    if (!router.isBusy) announcer.tick(facts.state(), Date.now(), performance.now());
  };
  const brief = (): object => {
    const latest = facts.state();
    const untold = announcer.untold(latest);
    announcer.onBriefed(latest);
    leaveUpdate(controlFolder, null);
    return fullBriefing(latest, Date.now(), untold);
  };
  const consumeWake = async (): Promise<void> => {
    await router.advance();
    leaveUpdate(controlFolder, updateLines(facts.state(), Date.now()));
    announce();
  };
  leaveUpdate(controlFolder, null);
  const allowance = new Allowance();
  const guardPrompts = (): void => {
    const [latest, now] = [facts.state(), Date.now()];
    warnWhileParked(controlFolder, latest, now);
    if (parkedUntil(latest, CONDUCTOR_ENGINE, now) !== null) allowance.onLimitKnown(now);
  };
  guardPrompts();
  setInterval(() => void survive(services, guardPrompts), GUARD_EVERY_MS);
  const model = config.models["oms.conductor"];
  const claude: ClaudeSession = await startClaude({
    model: { ...model, id: replacementFor(liveCampaign(state), model.id) },
    instructions: renderSkill("conductor", { routineWakes: state.routineWakes }),
    opening: null,
    session: liveCampaign(state) ? (state.conductor?.session ?? null) : null,
    controlFolder,
    cwd: repository.root,
    profile: conductorProfile(controlFolder, greeting(state)),
    tools: conductorTools(services, router, hearOperator, brief),
    allowance,
    onSession: (session) => {
      // No session starts until the operator trusts the folder, so no work does either.
      if (conversation === null && state.routineWakes) {
        onRoutineWake(controlFolder, () => void survive(services, consumeWake));
        setInterval(() => void survive(services, announce), ANNOUNCE_EVERY_MS);
      }
      conversation = session;
    },
    onAction() {},
    onPrompt({ text, images, isTyped }) {
      const { words, typed } = readPrompt(text);
      if (!words) announcer.onWakeHeard();
      void survive(services, () => voice.onPrompt({ words, typed, images, isTyped, seq: facts.state().seq }));
    },
    onTurnEnd() {
      voice.onTurnEnd();
      announcer.onTurnEnd();
      const tokens = claude.tokens();
      if (conversation && tokens) post({ type: "conductor.used", session: conversation, tokens });
    },
    onAllowanceUsed(until, message) {
      if (facts.state().parked[CONDUCTOR_ENGINE]?.until !== until)
        post({ type: "engine.parked", engine: CONDUCTOR_ENGINE, until, message });
      // The announcer must see this before it tries again.
      void survive(services, () => {
        facts.drain();
        guardPrompts();
      });
    },
    onKeyStored: ({ message }) => void survive(services, () => endSessionWith(repository, message)),
    onTrouble({ reason, message }) {
      voice.onTurnEnd();
      announcer.onTrouble(
        reason,
        config.retry_seconds.map((seconds) => seconds * 1000),
        performance.now(),
      );
      if (reason === "quota") void closeQuotaMenu(services);
      else if (!state.routineWakes) post({ type: "conductor.interrupted", cause: reason, message });
      else if (reason === "refused" || reason === "login") {
        // The campaign goes on without its model, but no answer of the operator's can reach it.
        const what = `The conductor cannot answer: ${message}`;
        post({ type: "watchdog.repaired", what });
        void tmux.announce(what);
      }
    },
  }).catch((error) => {
    throw error instanceof Interruption ? new OmsError(error.message, "Then run `oms` again.") : error;
  });

  // A signal leaves the restart to the watchdog. Anything else is the operator leaving, or a start that cannot work.
  const code = await claude.exited;
  if (code === null || code > 128) return;
  if (code === 0) return void (await tmux.tryRun("kill-server"));
  const screen = await tmux.screen(process.env.TMUX_PANE ?? "");
  throw new OmsError(
    `Claude Code exited with ${code}:\n${screen}`,
    "OMS needs it to trust this folder. `oms doctor` checks the rest.",
  );
}

async function closeQuotaMenu({ tmux }: Services): Promise<void> {
  if (await closeLimitMenu(tmux.terminal(process.env.TMUX_PANE ?? ""))) return;
  await tmux.announce("Claude shows a menu that OMS does not know. Answer it yourself: a choice there may cost money.");
}
