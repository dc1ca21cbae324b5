// Git has no switch that leaves out a repository's own configuration, but it reads that from GIT_COMMON_DIR. So each call
// gets a shadow of that directory: links to the repository's data, no hooks, and a configuration that OMS wrote.
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { privateTempFolder } from "../platform/private-temp.ts";
import { type Configuration, NO_USER_CONFIG } from "./git-config.ts";
import { confinePrograms, leaving, preludes } from "./git-programs.ts";
import { formatSettings, type Setting } from "./git-settings.ts";
import { commonDirOf } from "./repository.ts";

/** The data that a repository's worktrees share, by gitrepository-layout(5). */
const DATA = ["HEAD", "objects", "refs", "packed-refs", "reftable", "logs", "shallow", "info", "worktrees", "lfs"];

export interface Configured {
  gitDir: string;
  configuration: Configuration;
}

/** Where, and with which variables, Git is started. */
export interface Launch {
  cwd: string;
  env: Record<string, string>;
}

/** The filters are those of `operator`, which may be `own`. */
export async function inShadow<Result>(
  own: Configured,
  operator: Configured,
  workTree: string | undefined,
  run: (launch: Launch) => Promise<Result>,
): Promise<Result> {
  const folder = mkdtempSync(join(privateTempFolder(), "git-"));
  try {
    const empty = join(folder, "empty");
    mkdirSync(empty);
    // A program that is named as `.git/tool` is still found.
    symlinkSync(operator.gitDir, join(empty, ".git"));
    const isFilter = ([key]: Setting): boolean => key.startsWith("filter.");
    const settings = [
      ...own.configuration.settings.filter((setting) => !isFilter(setting)),
      ...operator.configuration.settings.filter(isFilter),
    ];
    const hasWorkTree = workTree !== undefined;
    const common = writeShadow(join(folder, "own"), own.gitDir, confinePrograms(settings, hasWorkTree));
    // Git LFS reads the commands of its helpers from here, and is itself in the empty folder by then.
    const shadow = hasWorkTree
      ? writeShadow(join(folder, "operator"), operator.gitDir, operator.configuration.settings)
      : common;
    const { env, sources } = operator.configuration;
    return await run({
      cwd: workTree ?? empty,
      env: {
        ...env,
        ...(hasWorkTree && env.GIT_SSH_COMMAND ? { GIT_SSH_COMMAND: leaving(env.GIT_SSH_COMMAND) } : {}),
        ...preludes({ empty, gitDir: operator.gitDir, shadow, sources }),
        ...NO_USER_CONFIG,
        GIT_COMMON_DIR: common,
      },
    });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function writeShadow(folder: string, gitDir: string, settings: readonly Setting[]): string {
  const commonDir = commonDirOf(gitDir);
  mkdirSync(folder);
  for (const name of DATA)
    if (existsSync(join(commonDir, name))) symlinkSync(join(commonDir, name), join(folder, name));
  writeFileSync(join(folder, "config"), formatSettings(settings));
  return folder;
}
