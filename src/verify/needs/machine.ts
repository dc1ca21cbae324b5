// Variables of the operator's environment, and places in their home folder, that the failing checks name.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { walk } from "../../platform/folders.ts";
import { isOffLimits } from "../access/off-limits.ts";
import { mayBeSecret } from "../access/supplies.ts";
import type { Context } from "../context.ts";
import { wordPattern } from "./clues.ts";
import { namedPaths } from "./files.ts";
import { createCommand, placeholderFor, type Suspect } from "./suspect.ts";

/** The sandbox sets these itself, or they describe the shell that OMS runs in. */
const AMBIENT =
  /^(_|PATH|HOME|TMPDIR|TZ|USER|LOGNAME|LANG|CI|PWD|OLDPWD|SHLVL|SHELL|TERM|COLORTERM|NO_COLOR|FORCE_COLOR|INIT_CWD|NODE|NODE_OPTIONS|(OMS|TMUX|npm|XDG|SSH|GIT|LD)(_\w*)?)$/;
/** Folders that many programs share. The thing wanted is one level further down. */
const SHARED = /^(\.cache|\.config|\.local(\/(share|state|lib))?)$/;

export function suspectVariables({ plan, tools, supplies }: Context, text: string): Suspect[] {
  const given = { ...tools.env, ...plan.env, ...supplies.env };
  return Object.entries(process.env).flatMap(([name, value]): Suspect[] => {
    if (!value || name in given || AMBIENT.test(name) || !/^[A-Za-z_]\w{1,199}$/.test(name)) return [];
    const isIn = (words: string): boolean => wordPattern(name).test(words);
    if (!isIn(text)) return [];
    const setting = { key: "pass_env" as const, values: [name] };
    const standIn = `export ${name}=${placeholderFor(name)}`;
    return [{ kind: "variable", name, sensitive: mayBeSecret(name, value), setting, standIn, isIn }];
  });
}

export function suspectHome({ plan, hidden }: Context, text: string): Suspect[] {
  // Under bubblewrap HOME is /oms/home. With no sandbox it is in a run's own folder.
  const logged = [...text.matchAll(/(?:\/oms\/home|\/run-\w+\/home|~)\/([^\s"'`:,)]+)/g)].flatMap(
    ([, path = ""]) => placeOf(path.replace(/\.$/, "")) ?? [],
  );
  const quoted = walk(homedir(), (path) => SHARED.test(path)).filter(
    (path) => path.startsWith(".") && path.split("/").every((part) => wordPattern(part, "[/'\"]").test(text)),
  );
  return [...new Set([...logged, ...quoted])]
    .filter((path) => !plan.readHome?.includes(path))
    .map((path) => ({
      kind: "home",
      name: path,
      sensitive: !path.startsWith(".cache/"),
      setting: isOffLimits(join(homedir(), path), hidden) ? null : { key: "read_home", values: [path] },
      standIn: namedPaths(homedir(), path, text)
        .map((named) => createCommand('"$HOME"', named))
        .join("\n"),
      isIn: (words) => wordPattern(basename(path)).test(words),
    }));
}

/** What to share for a path under HOME: a program's own folder, or else just the thing named. */
function placeOf(path: string): string | null {
  const parts = path.split("/").filter(Boolean);
  if (parts.includes("..") || parts.includes(".") || !existsSync(join(homedir(), path))) return null;
  if (!path.startsWith(".")) return parts.join("/");
  return parts.map((_, index) => parts.slice(0, index + 1).join("/")).find((folder) => !SHARED.test(folder)) ?? null;
}
