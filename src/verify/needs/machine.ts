// Variables of the operator's environment, and places in their home folder, that the failing checks name.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { entriesOf, statsOf, walk } from "../../platform/folders.ts";
import { hasSensitiveName, isOffLimits, mayBeSecret } from "../access/supplies.ts";
import type { Context } from "../context.ts";
import { wordPattern } from "./clues.ts";
import { type Suspect, type Texts, whereNamed } from "./suspect.ts";

/** The sandbox sets these itself, or they describe the shell that OMS runs in. */
const AMBIENT =
  /^(_|PATH|HOME|TMPDIR|USER|LOGNAME|LANG|CI|PWD|OLDPWD|SHLVL|SHELL|TERM|COLORTERM|NO_COLOR|FORCE_COLOR|INIT_CWD|NODE|NODE_OPTIONS|(OMS|TMUX|npm|XDG|SSH|GIT|LD)(_\w*)?)$/;
/** Folders that many programs share. The thing wanted is one level further down. */
const SHARED = /^(\.cache|\.config|\.local(\/(share|state|lib))?)$/;
const FINDS_HOME = /homedir\(|HomeDir\(|home_dir\(|\.home\b|expanduser|\bHOME\b|~\//;

export function suspectVariables({ plan, tools, supplies }: Context, texts: Texts): Suspect[] {
  const given = { ...tools.env, ...plan.env, ...supplies.env };
  return Object.entries(process.env).flatMap(([name, value]): Suspect[] => {
    if (!value || name in given || AMBIENT.test(name) || !/^[A-Za-z_]\w{1,199}$/.test(name)) return [];
    // A name such as "debug" or "NAME" is also a word, so it counts only where it is read as a variable.
    const read = new RegExp(`(env\\w*\\W{1,3}((get|var|fetch)\\W{1,3})?|\\$\\{?)${name}(?!\\w)`, "i");
    const isRead = (text: string): boolean => wordPattern(name).test(text) && (name.includes("_") || read.test(text));
    const isKnown = name.includes("_") || isRead(texts.nearby) || /variable|environ/i.test(texts.log);
    const named = isKnown && wordPattern(name).test(texts.log) ? "log" : whereNamed(texts, isRead);
    const sensitive = mayBeSecret(name, value);
    const setting = { key: "pass_env" as const, values: [name] };
    return named ? [{ kind: "variable", name, named, isSafe: !sensitive, sensitive, setting }] : [];
  });
}

export function suspectHome({ plan, hidden }: Context, texts: Texts): Suspect[] {
  // Under bubblewrap HOME is /oms/home. With no sandbox it is in a run's own folder.
  const logged = [...texts.log.matchAll(/(?:\/oms\/home|\/run-\w+\/home|~)\/([^\s"'`:,)]+)/g)].flatMap(
    ([, path = ""]) => placeOf(path.replace(/\.$/, "")) ?? [],
  );
  const isQuoted = (text: string, path: string): boolean =>
    FINDS_HOME.test(text) &&
    path.split("/").every((part) => ["/", "'", '"'].some((mark) => text.includes(mark + part))) &&
    wordPattern(basename(path)).test(text);
  const known = walk(homedir(), (path) => SHARED.test(path)).filter((path) => path.startsWith("."));
  return [...new Set([...logged, ...known])].flatMap((path): Suspect[] => {
    const named = logged.includes(path) ? "log" : whereNamed({ ...texts, log: "" }, (text) => isQuoted(text, path));
    if (!named || plan.readHome?.includes(path)) return [];
    const isClosed = isOffLimits(path, hidden);
    const isSafe = !isClosed && isPlainCache(path);
    const setting = isClosed ? null : { key: "read_home" as const, values: [path] };
    return [{ kind: "home", name: path, named, isSafe, sensitive: !isSafe, setting }];
  });
}

/** What to share for a path under HOME: a program's own folder, or else just the thing named. */
function placeOf(path: string): string | null {
  const parts = path.split("/").filter(Boolean);
  if (parts.includes("..") || parts.includes(".") || !existsSync(join(homedir(), path))) return null;
  if (!path.startsWith(".")) return parts.join("/");
  return parts.map((_, index) => parts.slice(0, index + 1).join("/")).find((folder) => !SHARED.test(folder)) ?? null;
}

/** Some programs keep a token at the top of their cache. */
function isPlainCache(path: string): boolean {
  const folder = join(homedir(), path);
  if (!path.startsWith(".cache/") || hasSensitiveName(path) || !statsOf(folder)?.isDirectory()) return false;
  const entries = entriesOf(folder).flatMap((entry) => [entry, ...entriesOf(join(folder, entry.name))]);
  return entries.every((entry) => !entry.isSocket() && !hasSensitiveName(entry.name));
}
