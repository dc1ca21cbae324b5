// The repository's instructions, as every role is given them.
import { originalBase } from "../campaign/state.ts";
import { renderSkill } from "../config/skills.ts";
import { engines } from "../engines/engines.ts";
import { readIfPresent } from "../platform/files.ts";
import { clip, fenced, oneLine } from "../platform/text.ts";
import { type Instructions, readInstructions } from "../workspace/instructions.ts";
import type { JobContext } from "./context.ts";

const MAX_FILE_CHARS = 100_000;
const MAX_TOTAL_CHARS = 200_000;

export async function houseRules({ services, campaign, ticket, job }: JobContext): Promise<string> {
  const personal = services.config.personal_instructions && job.kind === "work" ? Object.values(engines) : [];
  const texts = new Set(personal.flatMap((engine) => readIfPresent(engine.personalInstructions()) || []));
  const own = [...texts].map((text) => ({ path: "The operator's own instructions", folder: ".", text }));
  const found = await readInstructions(services.repository, originalBase(campaign, ticket));
  const atRoot = found.filter(({ folder }) => folder === ".");
  return renderHouseRules([...atRoot, ...own, ...found.slice(atRoot.length)]);
}

/** Files that do not fit are named, for the model to read when its work leads there. */
export function renderHouseRules(all: readonly Instructions[]): string {
  let room = MAX_TOTAL_CHARS;
  const files = [];
  const unread = [];
  for (const { path, folder, text } of all) {
    const [name, shown] = [oneLine(path, 300), clip(text, MAX_FILE_CHARS)];
    if (shown.length > room) unread.push(name);
    else files.push({ name, folder: folder === "." ? null : oneLine(folder, 300), text: fenced(shown) });
    if (shown.length <= room) room -= shown.length;
  }
  return renderSkill("house-rules", { files, unread: unread.length > 0 && fenced(unread.join("\n")) });
}
