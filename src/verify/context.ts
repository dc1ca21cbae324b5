import type { Plan } from "../campaign/verification.ts";
import { redact } from "../platform/redact.ts";
import { bubblewrap } from "../sandbox/bubblewrap.ts";
import { findSlirp, SHARED_LOOPBACK } from "../sandbox/network.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import type { Git } from "../workspace/git.ts";
import type { Tree } from "../workspace/tree.ts";
import { type Access, type AccessRequest, decideAccess } from "./access/access.ts";
import { TrustNeeded } from "./access/gate.ts";
import type { Store } from "./cache/store.ts";
import { liveOutput } from "./live-output.ts";

export interface VerifierOptions extends Pick<AccessRequest, "trust" | "isSetupOffline"> {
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
  /** Reads no cache and takes no shortcut. Every other run must reach the verdict that this one does. */
  fresh?: boolean;
  /** Makes several calls count as one, so that a change is run once and judged under several grants. */
  store?: Store;
  /** Bubblewrap by default. */
  sandbox?: Sandbox;
}

/** What one call of the verifier works with. */
export interface Context extends Access {
  plan: Plan;
  git: Git;
  checkout: string;
  hidden: string[];
  sandbox: Sandbox;
  store: Store;
  /** Whether to take no shortcut. The store is then empty at the start, and thrown away at the end. */
  fresh: boolean;
  /** Set for a command or a worker's install, which may use stored packages that have had a new release since. */
  givesNoVerdict?: boolean;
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

/** Whether the checks see nothing that can change outside the sandbox: no service, and no folder of the operator's. */
export const isSelfContained = ({ sandbox, supplies }: Context): boolean =>
  sandbox.note === null && supplies.ports.length === 0 && supplies.home.length === 0;

const hiddenOf = ({ checkout, gitDir, folder }: VerifierOptions): string[] => [checkout, gitDir, folder];

export const accessOf = (options: VerifierOptions, base: Tree): Promise<Access> =>
  decideAccess({ ...options, hidden: hiddenOf(options) }, base);

/** Throws `TrustNeeded` when `base` asks for something that the operator has not answered. */
export async function createContext(options: VerifierOptions, store: Store, base: Tree): Promise<Context> {
  const { plan, checkout, sandbox = bubblewrap } = options;
  const access = await accessOf(options, base);
  if (access.mustAsk) throw new TrustNeeded(access.unanswered);
  const { tools, secrets } = access;
  const notes = new Set(sandbox.note ? [sandbox.note] : []);
  const caveats = new Set(notes);
  if (plan.setup !== null && sandbox === bubblewrap && !findSlirp()) notes.add(SHARED_LOOPBACK);
  for (const { tool, version } of tools.missing)
    notes.add(`mise is asked for ${tool} ${version}, which is not installed.`);
  for (const { path } of access.outside.supplied)
    notes.add(`The checks had a copy of ${path}, which is outside the repository, as it stood on this machine.`);
  const onOutput = options.outputFile ? liveOutput(options.outputFile, (text) => redact(text, secrets)) : undefined;
  return {
    ...access,
    plan,
    git: base.git,
    checkout,
    hidden: hiddenOf(options),
    sandbox,
    store,
    fresh: options.fresh ?? false,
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
