// Reads a repository's whole configuration, which runs nothing, and remembers what is allowed of it until a file changes.

import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { readPlainFile } from "../platform/folders.ts";
import { NO_USER_CONFIG } from "../platform/git-env.ts";
import { Editable, workingTreesOf } from "./editable.ts";
import { type Allowed, allow, includedBy, parseListing } from "./git-settings.ts";
import { commonDirOf, realPathOf } from "./repository.ts";

const MAX_REMEMBERED = 32;
const LIST = ["config", "--list", "-z", "--show-scope", "--show-origin"];

export interface Configuration extends Allowed {
  /** The variables by which Git finds the whole configuration, for a command that must read it. */
  sources: Record<string, string>;
  /** What Git said, if it could not read it. */
  fault: string | null;
}

interface Reading {
  configuration: Configuration;
  files: string[];
  contents: string;
}

const remembered = new Map<string, Promise<Reading>>();

/** `folders` are working trees besides the repository's own. With `isIsolated`, only the repository's own files are read. */
export async function configurationOf(
  gitDir: string,
  folders: readonly string[],
  isIsolated = false,
): Promise<Configuration> {
  const env = { ...(process.env as Record<string, string>), ...(isIsolated ? NO_USER_CONFIG : {}) };
  const trees = [...new Set([...workingTreesOf(gitDir), ...folders])].sort();
  const key = JSON.stringify([gitDir, trees, env]);
  const known = await remembered.get(key);
  if (known && !known.configuration.fault && known.contents === contentsOf(known.files)) return known.configuration;
  const reading = read(gitDir, trees, env);
  remembered.set(key, reading);
  for (const old of [...remembered.keys()].slice(0, -MAX_REMEMBERED)) remembered.delete(old);
  return (await reading).configuration;
}

async function read(gitDir: string, trees: readonly string[], env: Record<string, string>): Promise<Reading> {
  const commonDir = commonDirOf(gitDir);
  const editable = new Editable(trees, [gitDir, commonDir].map(realPathOf));
  const sources = Object.fromEntries(
    Object.entries(env).filter(([name]) => /^(GIT_CONFIG_|XDG_CONFIG_HOME)/.test(name)),
  );
  const result = await execa("git", [`--git-dir=${gitDir}`, ...LIST], {
    cwd: "/",
    env: { ...allow([], env, editable).env, ...sources },
    extendEnv: false,
    stdin: "ignore",
    reject: false,
  });
  const listed = parseListing(result.stdout ?? "");
  const fault = result.failed ? result.stderr || (result.shortMessage ?? "") : null;
  // A submodule's Git directory names its working tree in this setting alone.
  const named = listed.flatMap(({ key, value }) => (key === "core.worktree" && value ? [resolve(gitDir, value)] : []));
  const allowed = allow(listed, env, new Editable([...trees, ...named], [gitDir, commonDir].map(realPathOf)));
  const files = new Set([
    // An `includeIf` may depend on the branch.
    ...[join(commonDir, "config"), join(gitDir, "config.worktree"), join(gitDir, "HEAD")],
    env.GIT_CONFIG_GLOBAL ?? join(homedir(), ".gitconfig"),
    join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "config"),
    ...listed.flatMap((setting) => [setting.file ?? [], includedBy(setting) ?? []].flat()),
  ]);
  return { configuration: { ...allowed, sources, fault }, files: [...files], contents: contentsOf([...files]) };
}

function contentsOf(files: readonly string[]): string {
  return JSON.stringify(files.map((file) => readPlainFile(realPathOf(file))));
}
