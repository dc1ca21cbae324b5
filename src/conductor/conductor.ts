// The process in the conductor's pane: it serves the four tools, and keeps one interactive Claude running in front of them.
import { mkdirSync, rmSync } from "node:fs";
import type { Fact } from "../campaign/events.ts";
import { CONDUCTOR_ENGINE } from "../campaign/job/roster.ts";
import { liveCampaign } from "../campaign/state.ts";
import { renderSkill } from "../config/skills.ts";
import { type ClaudeSession, startClaude } from "../engines/claude/session.ts";
import { OmsError } from "../platform/errors.ts";
import { waitFor } from "../platform/watch.ts";
import { CampaignLoop } from "../runtime/campaign-loop.ts";
import type { CampaignJournal } from "../runtime/facts.ts";
import { advancingFile, conductorFolder } from "../runtime/paths.ts";
import { RealWorld } from "../runtime/real-world.ts";
import type { Services } from "../runtime/services.ts";
import { ensureWatchdog, joinSession, onEachPaneGone, survive } from "../runtime/session.ts";
import { greeting } from "./briefing.ts";
import { conductorProfile, typedWords } from "./hooks.ts";
import { OperatorVoice } from "./operator-voice.ts";
import { conductorTools } from "./tools.ts";

export async function runConductor(services: Services, journal: CampaignJournal): Promise<void> {
  if (!(await joinSession(services, "conductor"))) return;
  const { repository, facts, config, tmux } = services;
  rmSync(advancingFile(repository), { force: true });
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
  const claude: ClaudeSession = await startClaude({
    model: config.models["oms.conductor"],
    instructions: renderSkill("conductor"),
    opening: null,
    session: liveCampaign(state) ? (state.conductor?.session ?? null) : null,
    controlFolder,
    cwd: repository.root,
    profile: conductorProfile(controlFolder, greeting(state)),
    tools: conductorTools(services, new CampaignLoop(journal, facts, new RealWorld(services)), hearOperator),
    onSession: (session) => {
      conversation = session;
    },
    onAction() {},
    onPrompt: (prompt) => void survive(services, () => voice.onPrompt(typedWords(prompt), facts.state().seq)),
    onTurnEnd() {
      voice.onTurnEnd();
      const tokens = claude.tokens();
      if (conversation && tokens) post({ type: "conductor.used", session: conversation, tokens });
    },
    onAllowanceUsed(until, message) {
      if (facts.state().parked[CONDUCTOR_ENGINE]?.until !== until)
        post({ type: "engine.parked", engine: CONDUCTOR_ENGINE, until, message });
    },
    onTrouble({ reason, message }) {
      voice.onTurnEnd();
      if (reason === "quota") void closeQuotaMenu(services);
      else post({ type: "conductor.interrupted", cause: reason, message });
    },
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

/** A weekly limit opens a menu that would hold every wake. Escape closes it and chooses nothing. */
async function closeQuotaMenu({ tmux }: Services): Promise<void> {
  const pane = process.env.TMUX_PANE ?? "";
  const isOpen = async (): Promise<boolean> => /❯ 1\. Stop and wait for limit/.test(await tmux.screen(pane));
  if (await waitFor(isOpen, { timeoutMs: 10_000, everyMs: 250 })) await tmux.tryRun("send-keys", "-t", pane, "Escape");
}
