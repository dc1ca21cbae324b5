// The package scripts and the targets of task runners that a command calls by name.
import { posix } from "node:path";
import type { Called, Files, Scripts } from "../ecosystems/ecosystem.ts";
import { isFixture } from "../ecosystems/paths.ts";
import { collect } from "../ecosystems/registry.ts";
import { isInstall, nameOf } from "./programs.ts";
import { UNKNOWN } from "./script.ts";

export const SCRIPTS = collect(({ commands }) => commands?.scripts);
const TASK_RUNNERS = collect(({ commands }) => commands?.called);

/** A folder's files, by their paths from it. */
function inside(files: Files, folder: string): Files {
  return {
    has: (path) => files.has(posix.join(folder, path)),
    read: (path) => files.read(posix.join(folder, path)),
    get paths() {
      const start = folder === "." ? "" : `${folder}/`;
      return files.paths.flatMap((path) => (path.startsWith(start) ? path.slice(start.length) : []));
    },
  };
}

export function foldersWith({ manifest }: Scripts, { paths }: Pick<Files, "paths">): string[] {
  return paths.filter((path) => `/${path}`.endsWith(`/${manifest}`) && !isFixture(path)).map(posix.dirname);
}

/**
 * Each has its folder from the root. One that would run if it existed, as `pretest` would, has no text. With `isWide`,
 * every package's script of that name counts, since a monorepo's tool may run any of them, and an unknown program
 * counts as a runner.
 */
export function scriptsCalled(
  words: readonly string[],
  cwd: string,
  files: Files,
  isWide: boolean,
): (Omit<Called, "text"> & { text?: string })[] {
  const [program, line] = [nameOf(words[0]), [nameOf(words[0]), ...words.slice(1)]];
  const own = words.slice(program.startsWith("@") ? 0 : 1, words.includes("--") ? words.indexOf("--") : undefined);
  // A name that is known only in part may be that of any script which fits.
  const asked = own.flatMap((word) => word.replace(/(?<=.)\0/g, "*").split(/[\s,=]+/));
  const isAny = own.some((word, at) => word[0] === UNKNOWN && /^(run|run-script|)$/.test(own[at - 1] ?? ""));
  const isRunner = ({ runners }: Scripts): boolean =>
    (isWide && program === UNKNOWN) ||
    (runners.test(program === "node" ? (words[1] ?? "").replace(/^[^-].*/s, "") : program) && !isInstall(line));
  return SCRIPTS.filter(isRunner).flatMap((kind) => {
    const near = (kind.foldersOf?.(line, inside(files, cwd)) ?? ["."]).map((folder) => posix.join(cwd, folder));
    return [...new Set([...near, ...(isWide ? foldersWith(kind, files) : [])])].flatMap((folder) => {
      const scripts = kind.read(files.read(posix.join(folder, kind.manifest)));
      const names = kind.namedBy(isAny ? Object.keys(scripts) : asked, Object.keys(scripts));
      return names.map((name) => ({ name, text: scripts[name], folder }));
    });
  });
}

/** Each has its folder from the root. */
export function targetsCalled(words: readonly string[], cwd: string, files: Files): Called[] {
  return TASK_RUNNERS.flatMap((read) => read(words, inside(files, cwd))).map((target) => ({
    ...target,
    folder: posix.join(cwd, target.folder),
  }));
}
