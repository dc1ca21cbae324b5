// The prompt that OMS itself draws for whatever weakens a check or pushes. No model can read it or type in it.

import { createInterface } from "node:readline/promises";
import { needId } from "../campaign/checks/needs.ts";
import type { Question } from "../campaign/question/events.ts";
import { QUESTIONS } from "../campaign/question/kinds.ts";
import { type Campaign, ownerOf, ticketOf } from "../campaign/state.ts";
import { printable } from "../platform/text.ts";
import { waitFor } from "../platform/watch.ts";
import { giveOrder } from "../runtime/campaign-loop.ts";
import type { CampaignJournal } from "../runtime/facts.ts";
import type { Services } from "../runtime/services.ts";
import { wishesOf } from "../verify/access/access.ts";
import { Grants } from "../verify/access/grants.ts";

const YES = /^(y$|yes\b)/i;
const NO = /^(n$|no\b)/i;
/** As a test command, `yes` would never end. */
const NOT_A_COMMAND = /^((y|n|ok|retry|yes|no)[.!]?$|(yes|no)[\s,])/i;
const MAX_ANSWER_CHARS = 4000;

export async function askConsent(
  { facts, tmux, repository }: Services,
  journal: CampaignJournal,
  id: string,
): Promise<void> {
  const find = (): Question | undefined => facts.state().campaign?.questions.find((open) => open.id === id);
  const question = find();
  if (!question) return;
  void waitFor(() => !find(), { timeoutMs: Number.POSITIVE_INFINITY, everyMs: 300 }).then(() => process.exit(0));

  const text = printable(question.text);
  const isLong = text.split("\n").length > process.stdout.rows - 3;
  console.log(`${text}\n${isLong ? "(There is more above: scroll up with the mouse, or Ctrl-b PageUp.)" : ""}`);
  const terminal = createInterface({ input: process.stdin, output: process.stdout }).on("close", () => process.exit(0));
  const { yesOrNo } = QUESTIONS[question.kind];
  for (;;) {
    const words = (
      await terminal.question(`OMS asks (${id}). Press F2, then type ${yesOrNo ? "yes or no" : "your answer"}: `)
    ).trim();
    if (words.length > MAX_ANSWER_CHARS) console.log(`An answer holds at most ${MAX_ANSWER_CHARS} characters.`);
    else if (yesOrNo ? YES.test(words) || NO.test(words) : words !== "") {
      await tmux.tryRun("select-pane", "-t", "{top-left}");
      const { campaign } = facts.state();
      if (campaign && find() && YES.test(words)) storeGrants(repository.root, campaign, question);
      giveOrder(journal, {
        type: "question.answered",
        id,
        words,
        agreed: yesOrNo ? YES.test(words) : !NOT_A_COMMAND.test(words),
      });
      return;
    }
  }
}

/** The journal lies in the repository, so a grant is kept elsewhere, and only this prompt writes it. */
function storeGrants(checkout: string, campaign: Campaign, question: Question): void {
  const grants = new Grants(checkout, campaign.id);
  if (question.kind === "trust") grants.add(question.subjects);
  if (question.kind !== "needs") return;
  const needs = ownerOf(campaign, ticketOf(campaign, question.ticket)).baseline?.needs ?? [];
  const shown = needs.filter((need) => question.subjects.includes(needId(need)));
  grants.addForCampaign(wishesOf(shown, checkout).map(({ id }) => id));
}
