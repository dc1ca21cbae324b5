// The prompt that OMS itself draws for whatever weakens a check, pushes or sends a file. No model can read it or type in it.
import { createInterface } from "node:readline/promises";
import { isDeepStrictEqual } from "node:util";
import { OFFER_PROMPT, openOffers } from "../campaign/attachment/state.ts";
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
import { chooseOffers, describeOffers, settleOffers } from "./offers.ts";

const YES = /^(y$|yes\b)/i;
const NO = /^(n$|no\b)/i;
/** As a test command, `yes` would never end. */
const NOT_A_COMMAND = /^((y|n|ok|retry|yes|no)[.!]?$|(yes|no)[\s,])/i;
const MAX_ANSWER_CHARS = 4000;

interface Prompt<Answer> {
  id: string;
  text: string;
  /** What to type, such as "yes or no". */
  hint: string;
  /** The pane closes as soon as this is false. */
  isOpen(): boolean;
  /** Null asks again. */
  parse(words: string): Answer | null;
}

export function askConsent(services: Services, journal: CampaignJournal, id: string): Promise<void> {
  return (id === OFFER_PROMPT ? askAboutOffers : askQuestion)(services, journal, id);
}

async function askQuestion(services: Services, journal: CampaignJournal, id: string): Promise<void> {
  const find = (): Question | undefined => services.facts.state().campaign?.questions.find((open) => open.id === id);
  const question = find();
  if (!question) return;
  const { yesOrNo } = QUESTIONS[question.kind];
  const { words, answer: agreed } = await prompt(services, {
    id,
    text: question.text,
    hint: yesOrNo ? "yes or no" : "your answer",
    isOpen: () => find() !== undefined,
    parse: (typed) => (yesOrNo ? readYesOrNo(typed) : isCommand(typed)),
  });
  const { campaign } = services.facts.state();
  if (campaign && find() && YES.test(words)) storeGrants(services.repository.root, campaign, question);
  giveOrder(journal, { type: "question.answered", id, words, agreed });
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

/** Null when nothing was typed. */
export function isCommand(words: string): boolean | null {
  return words === "" ? null : !NOT_A_COMMAND.test(words);
}

function readYesOrNo(words: string): boolean | null {
  return YES.test(words) ? true : NO.test(words) ? false : null;
}

async function askAboutOffers(services: Services, journal: CampaignJournal, id: string): Promise<void> {
  const offers = openOffers(services.facts.state());
  const { words, answer: chosen } = await prompt(services, {
    id,
    text: describeOffers(offers),
    hint: offers.length > 1 ? "yes for all, no, or the numbers to attach" : "yes or no",
    isOpen() {
      const state = services.facts.state();
      // A question that holds up the work needs this pane more.
      const mustYield = state.campaign?.questions.some(({ kind }) => QUESTIONS[kind].consent);
      return !mustYield && offers.length > 0 && isDeepStrictEqual(openOffers(state), offers);
    },
    parse: (typed) => chooseOffers(offers, typed),
  });
  giveOrder(journal, { type: "attachment.decided", words, decided: await settleOffers(services, offers, chosen) });
}

async function prompt<Answer>(
  { tmux }: Services,
  { id, text: raw, hint, isOpen, parse }: Prompt<Answer>,
): Promise<{ words: string; answer: Answer }> {
  void waitFor(() => !isOpen(), { timeoutMs: Number.POSITIVE_INFINITY, everyMs: 300 }).then(() => process.exit(0));
  const text = printable(raw);
  const isLong = text.split("\n").length > process.stdout.rows - 3;
  console.log(`${text}\n${isLong ? "(There is more above: scroll up with the mouse, or Ctrl-b PageUp.)" : ""}`);
  const terminal = createInterface({ input: process.stdin, output: process.stdout }).on("close", () => process.exit(0));
  for (;;) {
    const words = (await terminal.question(`OMS asks (${id}). Press F2, then type ${hint}: `)).trim();
    const answer = parse(words);
    if (words.length > MAX_ANSWER_CHARS) console.log(`An answer holds at most ${MAX_ANSWER_CHARS} characters.`);
    else if (answer !== null) {
      await tmux.tryRun("select-pane", "-t", "{top-left}");
      return { words, answer };
    }
  }
}
