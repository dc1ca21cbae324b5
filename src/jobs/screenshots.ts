// Before and after, for a change that users see. OMS takes both itself. They are evidence for a person, and decide nothing.
import type { Screenshots } from "../campaign/ticket/events.ts";
import { OmsError } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import type { JobContext } from "./context.ts";

const LIMITS = { timeoutSeconds: 300, outputChars: 500 };

export async function takeScreenshots(
  context: JobContext,
  command: string,
  base: string,
  candidate: string,
): Promise<Screenshots> {
  const take = async (commit: string): Promise<Screenshots["after"]> => {
    try {
      const { exit, output, images = [] } = await context.verifier.run(commit, command, base, LIMITS);
      const { evidence } = context.services;
      return {
        images: images.map(({ name, mediaType, image }) => ({ name, mediaType, digest: evidence.save(image) })),
        problem: images.length > 0 ? null : `The command saved no image (exit ${exit}). ${oneLine(output, 600)}`,
      };
    } catch (error) {
      if (error instanceof OmsError) return { images: [], problem: oneLine(error.problem, 600) };
      throw error;
    }
  };
  context.progress("Taking screenshots");
  return { before: await take(base), after: await take(candidate) };
}
