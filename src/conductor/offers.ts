// OMS's offer to attach what the operator's words only mentioned.
import { realpathSync } from "node:fs";
import type { Offer } from "../campaign/attachment/state.ts";
import type { Attachment } from "../campaign/fields.ts";
import { attempt } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import type { Services } from "../runtime/services.ts";
import { readAttachment } from "./attachment-content.ts";

/** Shows where each name really leads, since that is what a yes would send. */
export function describeOffers(offers: readonly Offer[]): string {
  return [
    "Attach what you mentioned? It would go to the models of both providers. The work goes on meanwhile.",
    ...offers.map(({ offered }, index) => `  ${index + 1}. ${oneLine(offered, 4096)}`),
  ].join("\n");
}

/** Null for anything but a plain yes, a plain no or numbers from the list: "yes, but not 2" must not send 2. */
export function chooseOffers(offers: readonly Offer[], words: string): Offer[] | null {
  if (/^y(es)?[.!]?$/i.test(words)) return [...offers];
  if (/^(n$|no[.!]?$)/i.test(words)) return [];
  const chosen = words.split(/[\s,]+/).map((number) => offers[Number(number) - 1]);
  return chosen.every((one) => one !== undefined) ? chosen : null;
}

export async function settleOffers(
  scope: Pick<Services, "git" | "evidence">,
  offers: readonly Offer[],
  chosen: readonly Offer[],
): Promise<Attachment[]> {
  const settled: Attachment[] = [];
  for (const offer of offers) {
    const { name, offered } = offer;
    const hasBecomeLink = (attempt(() => realpathSync(offered)) ?? offered) !== offered;
    if (!chosen.includes(offer)) settled.push({ name, problem: "The operator chose not to attach it." });
    else if (hasBecomeLink) settled.push({ name, problem: "It has become a link since it was mentioned." });
    else settled.push(await readAttachment(scope, name, offered));
  }
  return settled;
}
