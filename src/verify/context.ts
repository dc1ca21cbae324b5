import { realpathSync, statSync } from "node:fs";
import type { Plan } from "../campaign/verification.ts";
import { collect } from "../ecosystems/registry.ts";
import { findProgram } from "../platform/programs.ts";
import { redact } from "../platform/redact.ts";
import { bubblewrap } from "../sandbox/bubblewrap.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { Git } from "../workspace/git.ts";
import type { Tree } from "../workspace/tree.ts";
import { type Copies, readCopies } from "./access/copies.ts";
import type { Outside } from "./access/outside.ts";
import { mayBeSecret, readSupplies, type Supplies } from "./access/supplies.ts";
import { programsDigest } from "./access/toolchains.ts";
import { type ChosenToolchains, toolchainsFor } from "./access/version-managers.ts";
import type { Store } from "./cache/store.ts";
import { liveOutput } from "./live-output.ts";
import type { Memory } from "./remembered.ts";

export const SECRET_NAME = /token|secret|passw|credential|auth|_key$/i;

export interface VerifierOptions {
  /** Holds the commits to verify. */
  gitDir: string;
  /** An object folder to use in place of the repository's own. It borrows that one's objects. */
  objects?: string;
  /** The operator's checkout: the source of the plan's `copy` files and of submodules. Never written. */
  checkout: string;
  /** The verifier's own folder, for caches and runs. Several processes may share it; no worker can reach it. */
  folder: string;
  plan: Plan;
  /** Stores a log, and returns its digest. */
  saveEvidence(text: string): string;
  /** One line for each step as it starts or ends. */
  onProgress?(line: string): void;
  /** Where to keep the end of what commands print, while they run. */
  outputFile?: string;
  /** Makes this verifier run the checks only once on the same files, however often it judges them. */
  memory?: Memory;
  /** Reads no cache and takes no shortcut. Every other run must reach the verdict that this one does. */
  fresh?: boolean;
  /** Bubblewrap by default. */
  sandbox?: Sandbox;
}

/** What one call of the verifier works with. */
export interface Context {
  plan: Plan;
  git: Git;
  checkout: string;
  hidden: string[];
  sandbox: Sandbox;
  store: Store;
  /** Whether to take no shortcut. The store is then empty at the start, and thrown away at the end. */
  fresh: boolean;
  tools: ChosenToolchains;
  /** What the base names outside the repository. */
  outside: Outside;
  copies: Copies;
  supplies: Supplies;
  memory: Memory | null;
  /** Changes when cached results stop being true of this machine. */
  machine: string;
  /** A digest of the programs on PATH, as they were when it was first asked for. */
  programs(): string;
  /** What limits the evidence. */
  notes: Set<string>;
  /** The notes that limit a pass so much that every ending shows them. */
  caveats: Set<string>;
  /** The commit whose tags a checkout gets. Without it, the checkout's own commit. */
  base?: string;
  /** Files that a checkout gets beside its own, for `git diff`. A check never gets any. */
  shownBase?: Tree;
  /** Adds to both `caveats` and `notes`. */
  caveat(text: string): void;
  redact(text: string): string;
  saveEvidence(text: string): string;
  progress(line: string): void;
  onOutput: ((text: string) => void) | undefined;
}

export function createContext(options: VerifierOptions, store: Store): Context {
  const { plan, checkout, sandbox = bubblewrap } = options;
  const hidden = [checkout, options.gitDir, options.folder];
  const tools = toolchainsFor(checkout, hidden);
  const copies = readCopies(checkout, plan.copy);
  const supplies = readSupplies(plan, hidden);
  const secrets = [
    ...Object.entries(supplies.env).flatMap(([name, value]) => (mayBeSecret(name, value) ? [value] : [])),
    ...copies.secrets,
    ...Object.entries(plan.env).flatMap(([name, value]) => (SECRET_NAME.test(name) ? [value] : [])),
  ];
  const runtimes = collect(
    ({ toolchain }) => (toolchain?.probe && findProgram(toolchain.probe.replace(/ .*/, ""), tools.env.PATH)) || null,
  );
  let programs: string | undefined;
  const notes = new Set(sandbox.note ? [sandbox.note] : []);
  const caveats = new Set(notes);
  for (const { tool, version } of tools.missing)
    notes.add(`mise is asked for ${tool} ${version}, which is not installed.`);
  const onOutput = options.outputFile ? liveOutput(options.outputFile, (text) => redact(text, secrets)) : undefined;
  return {
    plan,
    git: new Git(options.gitDir, options.objects),
    checkout,
    hidden,
    sandbox,
    store,
    fresh: options.fresh ?? false,
    tools,
    outside: { supplied: [], refused: [] },
    copies,
    supplies,
    memory: options.memory ?? null,
    machine: JSON.stringify([
      sandbox.note,
      tools.homeFiles,
      runtimes.map((path) => [realpathSync(path), statSync(path).mtimeMs]),
    ]),
    programs: () => (programs ??= programsDigest(tools.env.PATH ?? "")),
    notes,
    caveats,
    caveat(text) {
      notes.add(text);
      caveats.add(text);
    },
    redact: (text) => redact(text, secrets),
    saveEvidence: (text) => options.saveEvidence(text),
    progress(line) {
      onOutput?.(`\n== ${line}\n`);
      options.onProgress?.(line);
    },
    onOutput,
  };
}
