// Git has no switch that leaves out a repository's own configuration, but it reads that from GIT_COMMON_DIR. So each call
// gets a shadow of that directory: links to the repository's data, no hooks, and a configuration that OMS wrote.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { NO_USER_CONFIG } from "../platform/git-env.ts";
import type { Configuration } from "./git-config.ts";
import { confinePrograms, leaving, preludes } from "./git-programs.ts";
import { formatSettings, type Setting } from "./git-settings.ts";
import { type Entry, type Layout, withLayout } from "./layouts.ts";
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
  const isFilter = ([key]: Setting): boolean => key.startsWith("filter.");
  const settings = [
    ...own.configuration.settings.filter((setting) => !isFilter(setting)),
    ...operator.configuration.settings.filter(isFilter),
  ];
  const hasWorkTree = workTree !== undefined;
  const layout: Layout = {
    // A program that is named as `.git/tool` is still found.
    empty: { folder: { ".git": { link: operator.gitDir } } },
    own: shadowOf(own.gitDir, confinePrograms(settings, hasWorkTree)),
    // Git LFS reads the commands of its helpers from here, and is itself in the empty folder by then.
    ...(hasWorkTree ? { operator: shadowOf(operator.gitDir, operator.configuration.settings) } : {}),
  };
  return withLayout(layout, (folder) => {
    const empty = join(folder, "empty");
    const common = join(folder, "own");
    const shadow = hasWorkTree ? join(folder, "operator") : common;
    const { env, sources } = operator.configuration;
    return run({
      cwd: workTree ?? empty,
      env: {
        ...env,
        ...(hasWorkTree && env.GIT_SSH_COMMAND ? { GIT_SSH_COMMAND: leaving(env.GIT_SSH_COMMAND) } : {}),
        ...preludes({ empty, gitDir: operator.gitDir, shadow, sources }),
        ...NO_USER_CONFIG,
        GIT_COMMON_DIR: common,
      },
    });
  });
}

function shadowOf(gitDir: string, settings: readonly Setting[]): Entry {
  const commonDir = commonDirOf(gitDir);
  const present = DATA.filter((name) => existsSync(join(commonDir, name)));
  const links = Object.fromEntries(present.map((name) => [name, { link: join(commonDir, name) }]));
  return { folder: { ...links, config: { text: formatSettings(settings) } } };
}
