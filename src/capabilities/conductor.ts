// The process in the conductor's pane: it serves the four tools, and keeps one interactive Claude running in front of them.
import { mkdirSync, rmSync } from "node:fs";
import { OmsError } from "../base/errors.ts";
import { waitFor } from "../base/watch.ts";
import type { Fact } from "../campaign/events.ts";
import { liveCampaign } from "../campaign/queries.ts";
import { CONDUCTOR_ENGINE } from "../campaign/roster.ts";
import { ensureWatchdog, joinSession, onEachPaneGone, survive } from "../companions/session.ts";
import { renderSkill } from "../config/skills.ts";
import { conductorProfile, typedWords } from "../engines/claude/conductor.ts";
import { type ClaudeSession, startClaude } from "../engines/claude/session.ts";
import { CampaignLoop } from "../loop/campaign-loop.ts";
import type { CampaignJournal } from "../loop/facts.ts";
import { advancingFile, conductorFolder } from "../loop/places.ts";
import type { Project } from "../loop/project.ts";
import { RealWorld } from "../loop/real-world.ts";
import { greeting } from "../status/briefing.ts";
import { conductorTools } from "./conductor-tools.ts";
import { OperatorVoice } from "./operator-voice.ts";

export async function runConductor(project: Project, journal: CampaignJournal): Promise<void> {
  if (!(await joinSession(project, "conductor"))) return;
  const { repository, facts, config, tmux } = project;
  rmSync(advancingFile(repository), { force: true });
  void onEachPaneGone(project, "conductor", () => ensureWatchdog(project));
  const controlFolder = conductorFolder(repository);
  mkdirSync(controlFolder, { recursive: true, mode: 0o700 });

  const state = facts.state();
  const voice = new OperatorVoice();
  const post = (fact: Fact): void => void survive(project, () => facts.inbox.post(fact));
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
    tools: conductorTools(project, new CampaignLoop(journal, facts, new RealWorld(project)), hearOperator),
    onSession: (session) => {
      conversation = session;
    },
    onAction() {},
    onPrompt: (prompt) => void survive(project, () => voice.onPrompt(typedWords(prompt), facts.state().seq)),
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
      if (reason === "quota") void closeQuotaMenu(project);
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
async function closeQuotaMenu({ tmux }: Project): Promise<void> {
  const pane = process.env.TMUX_PANE ?? "";
  const isOpen = async (): Promise<boolean> => /❯ 1\. Stop and wait for limit/.test(await tmux.screen(pane));
  if (await waitFor(isOpen, { timeoutMs: 10_000, everyMs: 250 })) await tmux.tryRun("send-keys", "-t", pane, "Escape");
}
