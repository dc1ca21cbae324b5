import { dirname } from "node:path";
import type { Need } from "../../campaign/verification.ts";
import { shellWord } from "../../platform/text.ts";

/** Something that the operator has and the sandbox lacks, and that the failing checks name. */
export interface Suspect extends Omit<Need, "confirmed"> {
  /** Shell commands that put a dummy in its place, from the root of the checkout. They hold nothing of the real thing. */
  standIn: string;
  /** Whether a text names it. */
  isIn(text: string): boolean;
}

/** The value of a dummy variable. A failure that shows it has read that variable. */
export const placeholderFor = (name: string): string => `oms-placeholder-${name}`;

/** Commands that create an empty file, or a folder if the path ends in a slash. `root` is shell text. */
export function createCommand(root: string, path: string): string {
  const at = (name: string): string => `${root}/${shellWord(name)}`;
  return path.endsWith("/") ? `mkdir -p ${at(path)}` : `mkdir -p ${at(dirname(path))} && : >> ${at(path)}`;
}
