// The one place where OMS runs Git. git-settings.ts lists what Git is told of the operator's configuration.

import { execa } from "execa";
import { OmsError } from "../platform/errors.ts";
import { NO_USER_CONFIG } from "../platform/git-env.ts";
import { redact } from "../platform/redact.ts";
import { type Configuration, configurationOf } from "./git-config.ts";
import { REFUSED } from "./git-settings.ts";
import { inShadow, type Launch } from "./git-shadow.ts";
import { gitDirOf } from "./repository.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const MAX_OUTPUT_BYTES = 512 * 1024 * 1024;

/** Git's defaults would start work that outlives the call, and Git LFS would install its hooks in the repository. */
const FIXED = ["core.hooksPath=/dev/null", "core.fsmonitor=", "gc.auto=0", "maintenance.auto=false"];

/**
 * To learn whether a submodule has edits, these commands start another Git in it, which reads that submodule's whole
 * configuration. Only this flag overrides .gitmodules. `editedSubmodules` gives the answer instead.
 */
const ENTERS_SUBMODULES = new Set(["status", "diff", "diff-index", "diff-files"]);
const STAY_OUT = "--ignore-submodules=dirty";

export interface GitOptions {
  /** Named on the command line, so that a `.git` file which a worker rewrote is never followed. */
  workTree?: string;
  indexFile?: string;
  input?: string | Uint8Array;
  env?: Readonly<Record<string, string>>;
  timeoutMs?: number;
}

export interface GitResult {
  ok: boolean;
  stdout: Buffer;
  stderr: string;
}

/** Settings as variables, which count after the operator's. Other users cannot read these, as they can a command line. */
export function withSettings(settings: readonly (readonly string[])[]): Record<string, string> {
  const env: Record<string, string> = {};
  let count = 0;
  for (const [key = "", value = ""] of settings) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return { ...env, GIT_CONFIG_COUNT: String(count) };
}

/** Runs Git against one Git directory. */
export class Git {
  /**
   * With `objectFolder`, objects are read from and written to that folder, and not the repository's own.
   * With `checkout`, the filters are those of that checkout, and find their keys and stores in its Git directory.
   */
  constructor(
    readonly gitDir: string,
    readonly objectFolder?: string,
    private readonly checkout?: string,
  ) {}

  /** Standard output without its last newline. Throws when Git fails. */
  async text(args: readonly string[], options: GitOptions = {}): Promise<string> {
    return (await this.bytes(args, options)).toString().replace(/\n$/, "");
  }

  /** The fields of a command that was given `-z`. */
  async list(args: readonly string[], options: GitOptions = {}): Promise<string[]> {
    return (await this.bytes(args, options)).toString().split("\0").filter(Boolean);
  }

  async bytes(args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
    const result = await this.attempt(args, options);
    if (result.ok) return result.stdout;
    throw new OmsError(
      `git ${args[commandAt(args)]} failed: ${redact(result.stderr.trim())}`,
      /filter '?lfs'? failed|git-lfs/.test(result.stderr) && !result.stderr.includes(REFUSED)
        ? "Install Git LFS, run `git lfs pull` in your checkout, then try again."
        : "Put right what Git reports, then try again.",
    );
  }

  /** A commit counts as its own ancestor. One that is missing is no commit's. */
  async isAncestor(older: string, newer: string): Promise<boolean> {
    return (await this.attempt(["merge-base", "--is-ancestor", older, newer])).ok;
  }

  /** Untracked folders that are repositories of their own, which no tree can hold. Each ends in a slash. */
  async nestedRepositories(workTree: string): Promise<string[]> {
    const untracked = await this.list(["ls-files", "-z", "--others", "--exclude-standard"], { workTree });
    return untracked.filter((path) => path.endsWith("/"));
  }

  /** The content of each object, by id. One that is missing is left out. */
  async objects(ids: readonly string[]): Promise<Map<string, Buffer>> {
    const found = new Map<string, Buffer>();
    if (ids.length === 0) return found;
    const output = await this.bytes(["cat-file", "--batch"], { input: ids.map((id) => `${id}\n`).join("") });
    let offset = 0;
    for (const id of ids) {
      const start = output.indexOf("\n", offset) + 1;
      const size = Number(output.toString("latin1", offset, start).split(" ")[2]);
      if (!Number.isNaN(size)) found.set(id, output.subarray(start, start + size));
      offset = Number.isNaN(size) ? start : start + size + 1;
    }
    return found;
  }

  /** As `text`, but null when Git fails: for questions whose answer may be no. */
  async optional(args: readonly string[], options: GitOptions = {}): Promise<string | null> {
    const result = await this.attempt(args, options);
    return result.ok ? result.stdout.toString().replace(/\n$/, "") : null;
  }

  async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    const { workTree, indexFile } = options;
    const isolated = options.env?.GIT_CONFIG_GLOBAL === NO_USER_CONFIG.GIT_CONFIG_GLOBAL;
    const folders = [workTree ?? [], this.checkout ?? []].flat();
    const own = { gitDir: this.gitDir, configuration: await configurationOf(this.gitDir, folders, isolated) };
    const source = workTree && this.checkout && gitDirOf(this.checkout);
    const operator = source ? { gitDir: source, configuration: await configurationOf(source, folders) } : own;
    const fault = own.configuration.fault ?? operator.configuration.fault;
    if (fault !== null) return { ok: false, stdout: Buffer.alloc(0), stderr: fault };

    const at = commandAt(args);
    const command = args[at] ?? "";
    const line = [
      `--git-dir=${this.gitDir}`,
      ...(workTree ? [`--work-tree=${workTree}`] : []),
      ...FIXED.flatMap((setting) => ["-c", setting]),
      ...(ENTERS_SUBMODULES.has(command) ? outsideSubmodules(args, at) : args),
    ];
    const places = {
      ...(this.objectFolder ? { GIT_OBJECT_DIRECTORY: this.objectFolder } : {}),
      ...(indexFile ? { GIT_INDEX_FILE: indexFile } : {}),
    };
    const run = ({ cwd, env }: Launch): Promise<GitResult> => start(line, { cwd, env: { ...env, ...places } }, options);
    const { env, sources } = own.configuration;
    // The first only reads the configuration, and the second makes a repository that has none yet.
    if (command === "config") return run({ cwd: "/", env: { ...env, ...sources } });
    if (command === "init") return run({ cwd: "/", env: { ...env, ...NO_USER_CONFIG } });
    const result = await inShadow(own, operator, workTree, run);
    if (result.ok || !result.stderr.includes(REFUSED)) return result;
    return { ...result, stderr: `${whyRefused(operator.configuration.refused)} (${REFUSED})` };
  }

  /** What is allowed of this repository's configuration, for a caller that starts one of its programs itself. */
  configuration(): Promise<Configuration> {
    return configurationOf(this.gitDir, []);
  }
}

export function whyRefused(keys: readonly string[]): string {
  return (
    `OMS runs no program that a change could edit, and ${keys.join(", ")} is set in a file of the working tree, or ` +
    "names one. Copy the program to .git/ or out of the repository, and name it there with `git config`"
  );
}

/** For questions that need no repository, or ask where one is. Git starts no program for either. */
export async function askGit(
  folder: string,
  args: readonly ["--version" | "rev-parse", ...string[]],
): Promise<{ stdout: string; exitCode?: number; failed: boolean }> {
  const { env, sources } = await configurationOf(gitDirOf(folder) ?? "/dev/null", [folder]);
  return execa("git", args, { cwd: folder, env: { ...env, ...sources }, extendEnv: false, reject: false });
}

/** The place of the subcommand, after Git's own options. */
function commandAt(args: readonly string[]): number {
  return args.findIndex((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
}

function outsideSubmodules(args: readonly string[], at: number): string[] {
  const rest = args.slice(at + 1).map((arg) => (/^--ignore-submodules=(none|untracked)$/.test(arg) ? STAY_OUT : arg));
  return [...args.slice(0, at + 1), STAY_OUT, ...rest];
}

async function start(args: readonly string[], { cwd, env }: Launch, options: GitOptions): Promise<GitResult> {
  const { input, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const result = await execa("git", args, {
    cwd,
    extendEnv: false,
    env: { ...env, GIT_TERMINAL_PROMPT: "0", GIT_OPTIONAL_LOCKS: "0", GIT_NO_REPLACE_OBJECTS: "1", ...options.env },
    // A pipe that nothing needs is a third of what a call costs.
    ...(input === undefined ? { stdin: "ignore" } : { input }),
    encoding: "buffer",
    stripFinalNewline: false,
    maxBuffer: MAX_OUTPUT_BYTES,
    timeout: timeoutMs,
    reject: false,
  });
  const stderr = Buffer.from(result.stderr ?? []).toString() || (result.failed ? (result.shortMessage ?? "") : "");
  return { ok: !result.failed, stdout: Buffer.from(result.stdout ?? []), stderr };
}
