// The report's pictures of before and after. They are inside the page, which loads nothing.
import type { Campaign } from "../campaign/state.ts";
import type { Screenshots } from "../campaign/ticket/events.ts";
import { passed } from "../campaign/ticket/state.ts";
import type { Evidence } from "../journal/evidence.ts";

/** One entry for each ticket whose result has screenshots. Images of the same name are a pair. */
export function screenshotViews({ tickets }: Campaign, evidence: Evidence): object[] {
  const sideOf = ({ images, problem }: Screenshots["after"], name: string | undefined): object => {
    const image = images.find((one) => one.name === name);
    const bytes = image && evidence.readBytes(image.digest);
    if (bytes) return { source: `data:${image.mediaType};base64,${bytes.toString("base64")}` };
    return { problem: problem ?? (image ? "The image has been deleted." : "There is no image of this name.") };
  };
  return tickets.flatMap(({ key, attempts }) => {
    const { screenshots, preview } = attempts.findLast((attempt) => passed(attempt) && attempt.screenshots) ?? {};
    if (!screenshots) return [];
    const { before, after } = screenshots;
    const names = [...new Set([...after.images, ...before.images].map(({ name }) => name))];
    const pairs = (names.length > 0 ? names : [undefined]).map((name) => ({
      name,
      before: sideOf(before, name),
      after: sideOf(after, name),
    }));
    return { of: tickets.length > 1 && key, command: preview?.screenshot, pairs };
  });
}
