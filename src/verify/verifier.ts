import type { Baseline, Plan, Verification, VerifyRequest } from "./results.ts";

export interface VerifierOptions {
  /** Holds the commits to verify. */
  gitDir: string;
  /** The operator's checkout: the source of the plan's `copy` files and of submodules. Never written. */
  checkout: string;
  /** The verifier's own folder, for caches and runs. Several processes may share it; no worker can reach it. */
  folder: string;
  plan: Plan;
  /** Stores a log, and returns its digest. */
  saveEvidence(text: string): string;
  /** One line for each step as it starts or ends. */
  onProgress?(line: string): void;
}

/** Each method throws an `OmsError` for a fault of the sandbox or the machine, which is never the worker's failure. */
export interface Verifier {
  baseline(commit: string): Promise<Baseline>;
  verify(request: VerifyRequest): Promise<Verification>;
  /** Gives a worktree the dependencies of `commit`, its submodules and the `copy` files. Returns the paths never to commit. */
  provision(commit: string, worktree: string): Promise<string[]>;
  /** Runs one shell command on a clean checkout of `commit`, as a check would run. */
  run(commit: string, command: string): Promise<{ exit: number | null; output: string }>;
  /** The tree of `commit` after the plan's `format`; its own tree when there is none, or it fails. */
  format(commit: string): Promise<string>;
}
