import { execa } from "execa";
import { OmsError } from "../platform/errors.ts";
import { redact } from "../platform/redact.ts";

const DEFAULT_TIMEOUT_MS = 10 * 60_000;
const MAX_OUTPUT_BYTES = 512 * 1024 * 1024;

/** Nothing that a repository configures may run on OMS's behalf, or start work that outlives the call. */
const INERT = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=",
  "core.splitIndex=false",
  "gc.auto=0",
  "maintenance.auto=false",
];

/** Variables by which a caller's own Git command would redirect ours. */
const REDIRECTS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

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

/** Settings as variables, after any that the operator has there. Other users cannot read these, as they can a command line. */
export function withSettings(settings: readonly (readonly string[])[]): Record<string, string> {
  const env: Record<string, string> = {};
  let count = Number(process.env.GIT_CONFIG_COUNT) || 0;
  for (const [key = "", value = ""] of settings) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return { ...env, GIT_CONFIG_COUNT: String(count) };
}

/** Runs Git against one Git directory. */
export class Git {
  /** With `objectFolder`, objects are read from and written to that folder, and not the repository's own. */
  constructor(
    readonly gitDir: string,
    readonly objectFolder?: string,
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
      `git ${args[0]} failed: ${redact(result.stderr.trim())}`,
      /filter '?lfs'? failed|git-lfs/.test(result.stderr)
        ? "Install Git LFS, run `git lfs pull` in your checkout, then try again."
        : "Put right what Git reports, then try again.",
    );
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
    const { workTree, indexFile, input, env, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    const inherited = Object.entries(process.env).filter(([name]) => !REDIRECTS.test(name));
    const location = [`--git-dir=${this.gitDir}`, ...(workTree ? [`--work-tree=${workTree}`] : [])];
    const result = await execa("git", [...location, ...INERT.flatMap((setting) => ["-c", setting]), ...args], {
      cwd: workTree ?? this.gitDir,
      extendEnv: false,
      env: {
        ...Object.fromEntries(inherited),
        GIT_TERMINAL_PROMPT: "0",
        GIT_OPTIONAL_LOCKS: "0",
        GIT_NO_REPLACE_OBJECTS: "1",
        ...(this.objectFolder ? { GIT_OBJECT_DIRECTORY: this.objectFolder } : {}),
        ...(indexFile ? { GIT_INDEX_FILE: indexFile } : {}),
        ...env,
      },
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
}
