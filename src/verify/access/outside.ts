// What a repository names outside itself: a dependency by path, or the target of a tracked link.
import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isFixture, isLockfile, isManifest, isProjectManifest } from "../../ecosystems/paths.ts";
import { isInside } from "../../platform/files.ts";
import { entriesOf, readPlainFile } from "../../platform/folders.ts";
import { PLACES, SYSTEM_FOLDERS } from "../../sandbox/sandbox.ts";
import type { Tree } from "../../workspace/tree.ts";
import { digestOf, MAX_MIB } from "./outside-copy.ts";

const MISSING = /no such file|ENOENT|not found|(cannot|could not) find|does not exist|failed to (read|load)/i;
const MAX_PATHS = 50;
const LINK_MODE = "120000";
/** Any relative path that climbs, or an absolute one where a manifest names a dependency. */
const MENTION =
  /(?<![\w./-])(?:\.\/)?\.\.\/[^\s"',;)\]<]+|(?<=(?:file|link|portal):(?:\/\/)?|=> |path ?= ?")\/[^/\s"'][^\s"']*/g;
/** In a sandbox the checkout is /oms/work. These names beside it and above it are taken. */
const TAKEN = [...PLACES, "ports", "../oms", "../tmp", "../proc", "../dev", "../run", "../var"];

export interface OutsidePath {
  /** From the root of the repository, or absolute. */
  path: string;
  /** Where it really is. */
  source: string;
  /** Changes with its files. */
  digest: string;
}

export interface Outside {
  supplied: OutsidePath[];
  refused: { path: string; reason: string }[];
}

/** Give it a base, never a candidate: whatever it names becomes readable. */
export async function findOutside(base: Tree, checkout: string): Promise<Outside> {
  const isLink = (path: string): boolean => base.files.get(path)?.mode === LINK_MODE;
  const texts = await base.texts(base.paths.filter((path) => (isLink(path) && !isFixture(path)) || namesPaths(path)));
  const wanted = new Set([...texts].flatMap(([file, text]) => mentionsIn(file, isLink(file) ? [text] : text)));
  const outside: Outside = { supplied: [], refused: [] };
  // A set visits what is added to it meanwhile, so a dependency's own dependencies are found too.
  for (const path of wanted) {
    const named = resolve(checkout, path);
    if (!existsSync(named) || outside.supplied.length + outside.refused.length >= MAX_PATHS) continue;
    const source = realpathSync(named);
    if (source !== checkout && isInside(checkout, source)) continue;
    if (isAbsolute(path) && SYSTEM_FOLDERS.some((folder) => isInside(source, folder))) continue;
    const reason = objectionTo(path, source, checkout);
    const found = reason ? null : copyFor(path, checkout, outside.supplied);
    if (!found) {
      outside.refused.push({ path, reason: reason ?? `it holds more than ${MAX_MIB} MiB` });
      continue;
    }
    outside.supplied = [...outside.supplied.filter((other) => !isInside(other.path, found.path)), found];
    for (const { name } of entriesOf(source).filter((entry) => namesPaths(entry.name)))
      for (const next of mentionsIn(join(path, name), readPlainFile(join(source, name)) ?? "")) wanted.add(next);
  }
  return outside;
}

const namesPaths = (file: string): boolean => isManifest(file) && !isLockfile(file);

function mentionsIn(file: string, text: string | string[]): string[] {
  return (typeof text === "string" ? (text.match(MENTION) ?? []) : text)
    .map((path) => (isAbsolute(path) ? join(path) : join(dirname(file), path)).replace(/\/$/, ""))
    .filter((path) => (isAbsolute(path) || path.startsWith("../")) && !path.includes("\0"));
}

function objectionTo(path: string, source: string, checkout: string): string | null {
  if (isInside(source, checkout) || isInside(checkout, source)) return "it leads back to the checkout";
  if (path.startsWith("../../../")) return "it is more than two folders up";
  const taken = [...TAKEN.map((name) => `../${name}`), ...SYSTEM_FOLDERS.map((folder) => `../..${folder}`)];
  if ([...taken, "/oms", "/proc", "/dev", "/run"].some((name) => isInside(path, name)))
    return "the sandbox uses that name";
  const [shared = "/", ...below] = foldersBelow(checkout, source);
  if (/(^|\/)\./.test(relative(shared, source))) return "it is in a hidden folder";
  // Folders beside a checkout are the operator's projects, but those of HOME or /tmp may be anything.
  const isBroad = [homedir(), tmpdir()].some((folder) => existsSync(folder) && isInside(realpathSync(folder), shared));
  const isProject = (folder: string): boolean =>
    entriesOf(folder).some(({ name }) => name === ".git" || isProjectManifest(name));
  const home = existsSync(homedir()) ? realpathSync(homedir()) : homedir();
  if (isInside(home, source)) return "it holds your home folder";
  return isBroad && !below.filter((folder) => !isInside(home, folder)).some(isProject)
    ? "it is not in a project"
    : null;
}

/** The last folder that the two share, then each one from there down to `path`. */
function foldersBelow(checkout: string, path: string): string[] {
  return isInside(checkout, path) ? [path] : [...foldersBelow(checkout, dirname(path)), path];
}

/** A package may need the rest of its repository, for a workspace's settings and dependencies, so that is tried first. */
function copyFor(path: string, checkout: string, known: readonly OutsidePath[]): OutsidePath | null {
  const covering = known.find((other) => isInside(path, other.path));
  if (covering) return covering;
  const named = resolve(checkout, path);
  const root = foldersBelow(checkout, named)
    .slice(1)
    .findLast((folder) => existsSync(join(folder, ".git")));
  for (const folder of new Set([root ?? named, named])) {
    const [source, name] = [realpathSync(folder), join(path, relative(named, folder))];
    const digest = objectionTo(name, source, checkout) ? null : digestOf(source);
    if (digest) return { path: name, source, digest };
  }
  return null;
}

/** Explains a failure whose `log` says that something which could not be supplied is missing. */
export function refusedIn({ refused }: Outside, log: string): string | null {
  const complaints = log
    .split("\n")
    .filter((line) => MISSING.test(line))
    .join("\n");
  const found = refused.find(({ path }) => complaints.includes(path.replace(/^(\.\.\/)*\.\./, "")));
  if (!found) return null;
  return `The repository needs ${found.path}, which is outside it, and OMS cannot supply that: ${found.reason}.\nKeep it in a project's folder beside the checkout and name it as ../NAME, or make it a submodule or a published package.`;
}
