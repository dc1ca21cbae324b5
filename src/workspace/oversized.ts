// A worker's file that is too large never enters the repository. A line of text stands in for it, and fails the candidate.

/** GitHub refuses a larger file. */
export const MAX_PUSHED_BYTES = 100 * 1024 * 1024;

const STAND_IN = /^OMS left out this file of (\d+) bytes, which is too large\. Delete this one too\.\n$/;

export const standInFor = (bytes: number): string =>
  `OMS left out this file of ${bytes} bytes, which is too large. Delete this one too.\n`;

/** The size of the file that `text` stands in for, or null. */
export function sizeBehind(text: string): number | null {
  const found = text.match(STAND_IN);
  return found ? Number(found[1]) : null;
}
