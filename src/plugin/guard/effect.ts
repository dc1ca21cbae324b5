/** What one program does, as far as its words tell. */
export type Effect =
  | { kind: "reads" }
  /** Tests or inspects. It may leave files behind. */
  | { kind: "checks"; outputs: string[] }
  /** Nothing in its words tells. The files are compared afterwards. */
  | { kind: "unknown"; outputs: string[] }
  /** Records or publishes the files as they are. */
  | { kind: "commits" }
  /** Says that it changes something, in the project or outside it. */
  | { kind: "changes" }
  /** Changes these and nothing else. All that lies under a removed path goes with it. */
  | { kind: "writes"; written: string[]; removed: string[] }
  | { kind: "runs"; words: string[]; assigned: string[] }
  | { kind: "script"; source: string };

export const READS: Effect = { kind: "reads" };
export const CHANGES: Effect = { kind: "changes" };
export const UNTOLD: Effect = { kind: "unknown", outputs: [] };

export function programName(word: string): string {
  return word
    .replace(/^.*[\\/]/, "")
    .replace(/\.(exe|cmd)$/i, "")
    .toLowerCase();
}

export function operandsOf(args: readonly string[]): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  return [...args.slice(0, end).filter((word) => !word.startsWith("-")), ...args.slice(end + 1)];
}
