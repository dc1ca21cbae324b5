/** What one program does, as far as its words tell. */
export interface Effect {
  /**
   * Besides the paths below, it `reads`: changes nothing; `checks`: may leave files behind; `commits`: records or
   * publishes the files as they are. After `unknown`, the files are compared.
   */
  level: "reads" | "checks" | "unknown" | "commits";
  written?: string[];
  /** All that lies under a removed path goes with it. */
  removed?: string[];
}

export const READS: Effect = { level: "reads" };
export const UNTOLD: Effect = { level: "unknown" };

/** For a program that is seen to write these paths, and may write others. */
export const writes = (...written: string[]): Effect => ({ level: "unknown", written });
