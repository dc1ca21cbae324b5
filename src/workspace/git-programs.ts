// Git starts a filter, a merge driver or a helper at the top of the working tree, where `sh tool.sh`, `npm run` and
// `python -m` all find a change's files. So each is moved to an empty folder, which it also takes for the working tree.
import { REFUSED, type Setting } from "./git-settings.ts";

export interface Surroundings {
  empty: string;
  /** The operator's Git directory, in which a filter finds its keys and its store. */
  gitDir: string;
  /** That directory with only the allowed settings. */
  shadow: string;
  /** The variables by which Git finds the operator's whole configuration. */
  sources: Readonly<Record<string, string>>;
}

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

/** The shell lines that those settings run first. They travel in variables, since Git replaces `%f` and the like in a setting. */
export function preludes({ empty, gitDir, shadow, sources }: Surroundings): Record<string, string> {
  const exported = (env: Readonly<Record<string, string>>): string[] =>
    Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}`);
  const leave = [
    `cd ${quote(empty)} || exit`,
    "unset OLDPWD GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES",
    ...exported({ GIT_DIR: gitDir, GIT_WORK_TREE: empty, GIT_COMMON_DIR: shadow }),
  ];
  const restore = ["unset GIT_COMMON_DIR GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM", ...exported(sources)];
  return { OMS_EMPTY: empty, OMS_LEAVE: leave.join("\n"), OMS_RESTORE: restore.join("\n") };
}

const FILTER = /^(filter\..+)\.(clean|smudge|process)$/s;
const LEAVE = 'eval "$OMS_LEAVE"\n';
/** A filter or a driver may keep settings of its own, such as a password, which no allow-list can know. */
const RESTORE = 'eval "$OMS_RESTORE"\n';

export function confinePrograms(settings: readonly Setting[], hasWorkTree: boolean): Setting[] {
  const moved = settings.flatMap(([key, value]): Setting[] => {
    if (!value) return [[key, value]];
    // Git LFS starts further programs by the settings that it finds, so it finds only the allowed ones.
    if (FILTER.exec(key)?.[1] === "filter.lfs") return [[key, LEAVE + withFetchedFiles(value)]];
    if (FILTER.test(key)) return [[key, LEAVE + RESTORE + value]];
    // Without its driver, a file gets Git's own merge, and a conflict at worst.
    if (/^merge\..+\.driver$/s.test(key)) return value === REFUSED ? [] : [[key, onCopies(value)]];
    // Any other command already runs in the empty folder. One with a working tree connects only in a partial clone.
    if (!hasWorkTree) return [[key, value]];
    if (key === "core.sshcommand") return [[key, leaving(value)]];
    return [[key, /^credential\.(.+\.)?helper$/s.test(key) ? `!${leaving(helperCommand(value))}` : value]];
  });
  return [...moved, ...requireFilters(settings)];
}

export const leaving = (command: string): string => LEAVE + command;

function helperCommand(helper: string): string {
  if (helper.startsWith("!")) return helper.slice(1);
  return helper.startsWith("/") ? helper : `git credential-${helper}`;
}

/** Git names the three versions of a file relative to the working tree, and reads the result from %A. */
function onCopies(driver: string): string {
  const run = `(\n${LEAVE}${RESTORE}${driver}\n)`;
  return `cp %O %A %B "$OMS_EMPTY" || exit\n${run}\nstatus=$?\ncp "$OMS_EMPTY"/%A %A && exit $status`;
}

/** When an optional filter fails, Git stores the file as it is, which could be the plain text of an encrypted one. */
function requireFilters(settings: readonly Setting[]): Setting[] {
  const values = new Map(settings);
  const drivers = [...values].flatMap(([key, value]) => (value && FILTER.exec(key)?.[1]) || []);
  return [...new Set(drivers)].flatMap((driver): Setting[] => {
    const missing = [`${driver}.clean`, `${driver}.smudge`].filter((key) => !values.get(key));
    return [[`${driver}.required`, "true"], ...missing.map((key): Setting => [key, "cat"])];
  });
}

/** An operator who skips downloads still has the files that they pulled by hand. The rest stay pointers. */
function withFetchedFiles(command: string): string {
  const skips = / --skip\b/.test(command) || /^(1|true|yes|on)$/i.test(process.env.GIT_LFS_SKIP_SMUDGE ?? "");
  if (!skips) return command;
  const offline = "git -c lfs.url=file:///dev/null -c lfs.skipDownloadErrors=true lfs";
  return `unset GIT_LFS_SKIP_SMUDGE\n${command.replace(/ --skip\b/, "").replace(/^git[- ]lfs/, offline)}`;
}
