// Clean and smudge filters, such as Git LFS. A tree's .gitattributes can choose among the operator's, and define none.
import { copyFileSync, existsSync } from "node:fs";
import { basename, join } from "node:path";
import { Git, type GitOptions, type GitResult, withSettings } from "./git.ts";
import { commonDirOf, gitDirOf } from "./repository.ts";
import type { Tree } from "./tree.ts";

/** Variables that OMS sets for its own Git commands. A filter gets the operator's values back. */
const RESTORED = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_ALTERNATE_OBJECT_DIRECTORIES"];

/**
 * Git on a folder that is not the operator's checkout. Its filters run in that checkout all the same, so they find their
 * keys and stores, and a filter that is a script of the repository is never a candidate's version of it.
 */
export class FilteredGit extends Git {
  private filterEnv: Promise<Record<string, string>> | undefined;

  constructor(
    private readonly checkout: string,
    gitDir: string,
    objectFolder?: string,
  ) {
    super(gitDir, objectFolder);
  }

  override async attempt(args: readonly string[], options: GitOptions = {}): Promise<GitResult> {
    if (!options.workTree) return super.attempt(args, options);
    this.filterEnv ??= filterEnvOf(this.checkout);
    return super.attempt(args, { ...options, env: { ...options.env, ...(await this.filterEnv) } });
  }
}

async function filterEnvOf(checkout: string): Promise<Record<string, string>> {
  const gitDir = gitDirOf(checkout);
  if (gitDir === null) return {};
  const listed = await new Git(gitDir).optional(["config", "-z", "--get-regexp", "^filter\\."]);
  const kept = RESTORED.filter((name) => process.env[name] !== undefined);
  const restore = [
    `unset GIT_INDEX_FILE GIT_OBJECT_DIRECTORY ${RESTORED.join(" ")}`,
    'export GIT_DIR="$OMS_GIT_DIR" GIT_WORK_TREE="$OMS_CHECKOUT"',
    ...kept.map((name) => `export ${name}="$OMS_${name}"`),
  ].join("\n");
  const settings = (listed?.split("\0") ?? []).filter(Boolean).map((entry): [string, string] => {
    const [key = "", ...lines] = entry.split("\n");
    const value = lines.length > 0 ? lines.join("\n") : "true";
    if (!value || !/\.(clean|smudge|process)$/.test(key)) return [key, value];
    // Git LFS takes a file's size from the file of that name where it runs, and would cut a longer one short.
    return key.startsWith("filter.lfs.")
      ? [key, `${restore}\ncd "$GIT_DIR" || exit\n${withFetchedFiles(value)}`]
      : [key, `${restore}\ncd "$GIT_WORK_TREE" || exit\n${value}`];
  });
  return {
    ...withSettings(settings),
    ...Object.fromEntries(kept.map((name) => [`OMS_${name}`, process.env[name] ?? ""])),
    OMS_GIT_DIR: gitDir,
    OMS_CHECKOUT: checkout,
  };
}

/** An operator who skips downloads still has the files that they pulled by hand. The rest stay pointers. */
function withFetchedFiles(command: string): string {
  const skips = / --skip\b/.test(command) || /^(1|true|yes|on)$/i.test(process.env.GIT_LFS_SKIP_SMUDGE ?? "");
  if (!skips) return command;
  const offline = "git -c lfs.url=file:///dev/null -c lfs.skipDownloadErrors=true lfs";
  return `unset GIT_LFS_SKIP_SMUDGE\n${command.replace(/ --skip\b/, "").replace(/^git[- ]lfs/, offline)}`;
}

/** Whether any attribute could choose a filter in a checkout of `tree`. */
export function mayFilter(tree: Tree): boolean {
  return existsSync(ownAttributes(tree)) || tree.paths.some((path) => basename(path) === ".gitattributes");
}

export function ownAttributes({ git }: Tree): string {
  return join(commonDirOf(git.gitDir), "info", "attributes");
}

/** Git for a new checkout of `tree`, with the filters and attributes of the operator's `checkout`. */
export function withFilters(tree: Tree, checkout: string, git: Git): Git {
  if (existsSync(ownAttributes(tree))) copyFileSync(ownAttributes(tree), join(git.gitDir, "info", "attributes"));
  return mayFilter(tree) ? new FilteredGit(checkout, git.gitDir) : git;
}

/** No filter runs in a sandbox, so Git there would take every filtered file for modified. Call it before any command. */
export async function assumeFilteredUnchanged(tree: Tree, checkout: string, workTree: string): Promise<void> {
  if (!mayFilter(tree)) return;
  const git = new FilteredGit(checkout, join(workTree, ".git"));
  const ask = { workTree, input: tree.paths.join("\0") };
  const fields = (await git.text(["check-attr", "-z", "--stdin", "filter"], ask)).split("\0");
  const filtered = tree.paths.filter((path, at) => fields[at * 3 + 2] !== "unspecified" && !path.includes("\ufffd"));
  if (filtered.length === 0) return;
  await git.text(["update-index", "--assume-unchanged", "-z", "--stdin"], { workTree, input: filtered.join("\0") });
}
