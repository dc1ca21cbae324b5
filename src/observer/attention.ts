// Gets the operator's attention: a pane for each question that needs their consent, a bell, and their own command.
import { execa } from "execa";
import { conductorNeedsHuman } from "../campaign/job/retries.ts";
import { QUESTIONS } from "../campaign/question/kinds.ts";
import type { State } from "../campaign/state.ts";
import { oneLine } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";
import { paneCommand } from "../tmux/tmux.ts";

const NOTIFY_TIMEOUT_MS = 30_000;

export class Attention {
  /** What has been announced. An ending from before this session needs no bell. */
  private announced: Set<string>;
  private updating = false;

  constructor(private readonly services: Services) {
    const state = services.facts.state();
    this.announced = new Set(state.campaign?.end ? notices(state).keys() : []);
  }

  async update(): Promise<void> {
    if (this.updating) return;
    this.updating = true;
    try {
      const state = this.services.facts.state();
      const current = notices(state);
      for (const [id, notice] of current) if (!this.announced.has(id)) this.announce(notice);
      this.announced = new Set(current.keys());
      const question = state.campaign?.questions.find(({ kind }) => QUESTIONS[kind].consent);
      if (question) await this.showQuestion(question.id);
    } finally {
      this.updating = false;
    }
  }

  private announce({ event, message }: Notice): void {
    const { config, repository, log } = this.services;
    process.stdout.write("\x07");
    if (!config.notify_command) return;
    // The message goes in a variable, so that no text of a model's is ever read by the shell.
    const env = { OMS_EVENT: event, OMS_MESSAGE: oneLine(message, 500) };
    execa("/bin/sh", ["-c", config.notify_command], {
      cwd: repository.root,
      env,
      stdin: "ignore",
      timeout: NOTIFY_TIMEOUT_MS,
    }).catch((error) => log.warn({ err: error }, "notify_command failed"));
  }

  private async showQuestion(id: string): Promise<void> {
    const { tmux } = this.services;
    const panes = await tmux.panes();
    const conductor = panes.find(({ role }) => role === "conductor");
    if (!conductor || panes.some(({ role }) => role === "question")) return;
    await tmux.split(conductor.id, ["-v", "-f", "-l", "50%"], paneCommand("question", id));
  }
}

interface Notice {
  event: string;
  message: string;
}

function notices(state: State): Map<string, Notice> {
  const { campaign } = state;
  const found = new Map<string, Notice>();
  const trouble = conductorNeedsHuman(state);
  if (trouble) found.set("conductor", { event: "needs_human", message: trouble });
  for (const { id, text } of campaign?.questions ?? []) found.set(id, { event: "needs_human", message: text });
  if (campaign?.end) {
    const { ending, reason, at } = campaign.end;
    found.set(`end:${at}`, { event: ending, message: reason ?? `The campaign is ${ending}.` });
  }
  return found;
}
