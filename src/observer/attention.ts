// Gets the operator's attention: a pane for each question that needs their consent, a bell, and their own command.
import { execa } from "execa";
import { OFFER_PROMPT, openOffers } from "../campaign/attachment/state.ts";
import { QUESTIONS } from "../campaign/question/kinds.ts";
import { type Notice, notices, oldNotices } from "../campaign/session/notices.ts";
import { oneLine } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";
import { paneCommand } from "../tmux/tmux.ts";

const NOTIFY_TIMEOUT_MS = 30_000;
/** The rows that the prompt needs besides one for each offer. */
const OFFER_PROMPT_ROWS = 5;

export class Attention {
  private announced: Set<string>;
  private updating = false;

  constructor(private readonly services: Services) {
    this.announced = oldNotices(services.facts.state());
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
      const offers = openOffers(state).length;
      if (question) await this.showPrompt(question.id, "50%");
      else if (offers > 0) await this.showPrompt(OFFER_PROMPT, String(offers + OFFER_PROMPT_ROWS));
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

  private async showPrompt(id: string, height: string): Promise<void> {
    const { tmux } = this.services;
    const panes = await tmux.panes();
    const conductor = panes.find(({ role }) => role === "conductor");
    if (!conductor || panes.some(({ role }) => role === "question")) return;
    await tmux.split(conductor.id, ["-v", "-f", "-l", height], paneCommand("question", id));
  }
}
