// What a repository needs beside itself: a dependency by path, or the target of a tracked link.
import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { isFixture, pathDependenciesOf } from "../../ecosystems/paths.ts";
import { isInside } from "../../platform/files.ts";
import { entriesOf, readPlainFile } from "../../platform/folders.ts";
import { PLACES, SYSTEM_FOLDERS } from "../../sandbox/sandbox.ts";
import { LINK_MODE, type Tree } from "../../workspace/tree.ts";
import { type Gate, wishFor } from "./gate.ts";
import { isOffLimits } from "./off-limits.ts";
import { type Listing, listFiles, MAX_MIB } from "./outside-copy.ts";

const MISSING = /no such file|ENOENT|not found|(cannot|could not) find|does not exist|failed to (read|load)/i;
const MAX_PATHS = 50;
/** In a sandbox the checkout is /oms/work. These names beside it and above it are taken. */
const TAKEN = [...PLACES, "ports", "../oms", "../tmp", "../proc", "../dev", "../run", "../var"];

export interface OutsidePath extends Listing {
  /** From the root of the repository, or absolute. */
  path: string;
}

export interface Outside {
  supplied: OutsidePath[];
  refused: { path: string; reason: string }[];
}

/** Only the base can ask for a folder. What a candidate alone names is never supplied. */
export async function findOutside(base: Tree, checkout: string, gate: Gate): Promise<Outside> {
  const isLink = (path: string): boolean => base.files.get(path)?.mode === LINK_MODE;
  const texts = await base.texts(
    base.paths.filter((path) => (isLink(path) || pathDependenciesOf(path)) && !isFixture(path)),
  );
  const wanted = new Set(
    [...texts].flatMap(([file, text]) => leading(file, isLink(file) ? [text] : namedIn(file, text))),
  );
  const outside: Outside = { supplied: [], refused: [] };
  const asked: string[] = [];
  // A set visits what is added to it meanwhile, so a dependency's own dependencies are found too.
  for (const path of wanted) {
    const named = resolve(checkout, path);
    if (!existsSync(named) || asked.length + outside.refused.length >= MAX_PATHS) continue;
    const source = realpathSync(named);
    if (source !== checkout && isInside(checkout, source)) continue;
    if (isAbsolute(path) && SYSTEM_FOLDERS.some((folder) => isInside(source, folder))) continue;
    const objection = objectionTo(path, source, checkout);
    if (objection) {
      outside.refused.push({ path, reason: objection });
      continue;
    }
    for (const { name } of entriesOf(source).filter((entry) => pathDependenciesOf(entry.name)))
      for (const next of leading(join(path, name), namedIn(name, readPlainFile(join(source, name)) ?? "")))
        wanted.add(next);
    if (asked.some((other) => isInside(path, other))) continue;
    const found = await folderFor(path, checkout, base);
    if (!found) {
      outside.refused.push({ path, reason: `it holds more than ${MAX_MIB} MiB` });
      continue;
    }
    asked.push(found.path);
    const wish = wishFor(
      `a copy of ${found.source}${found.files[0] === "" ? "" : " without its ignored files"}`,
      "set-up, the checks and the workers",
    );
    if (gate.allows(wish))
      outside.supplied = [...outside.supplied.filter((one) => !isInside(one.path, found.path)), found];
    else outside.refused.push({ path, reason: "you have not granted it" });
  }
  return outside;
}

const namedIn = (file: string, text: string): string[] => pathDependenciesOf(file)?.(text) ?? [];

/** Those of the paths in `file` that lead out of the repository, as seen from its root. */
function leading(file: string, paths: readonly string[]): string[] {
  return paths
    .map((path) => (isAbsolute(path) ? join(path) : join(dirname(file), path)).replace(/\/$/, ""))
    .filter((path) => (isAbsolute(path) || path.startsWith("../")) && !path.includes("\0"));
}

function objectionTo(path: string, source: string, checkout: string): string | null {
  if (isInside(source, checkout) || isInside(checkout, source)) return "it leads back to the checkout";
  if (path.startsWith("../../../")) return "it is more than two folders up";
  const taken = [...TAKEN.map((name) => `../${name}`), ...SYSTEM_FOLDERS.map((folder) => `../..${folder}`)];
  if ([...taken, "/oms", "/proc", "/dev", "/run"].some((name) => isInside(path, name)))
    return "the sandbox uses that name";
  if (existsSync(homedir()) && isInside(realpathSync(homedir()), source)) return "it holds your home folder";
  return isOffLimits(source, []) ? "it overlaps a place where logins are kept" : null;
}

/** A package may need the rest of its repository, for a workspace's settings and dependencies, so that is tried first. */
async function folderFor(path: string, checkout: string, base: Tree): Promise<OutsidePath | null> {
  const named = resolve(checkout, path);
  let root = named;
  while (!isInside(checkout, root) && !existsSync(join(root, ".git"))) root = dirname(root);
  for (const folder of new Set(statSync(named).isDirectory() ? [root, named] : [named])) {
    const [source, name] = [realpathSync(folder), join(path, relative(named, folder)).replace(/\/$/, "")];
    const listing = objectionTo(name, source, checkout) ? null : await listFiles(source, base.git);
    if (listing) return { ...listing, path: name };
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
  return `The repository needs ${found.path}, which is outside it, and OMS cannot supply that: ${found.reason}.\nKeep it in a folder beside the checkout, name it as ../NAME and grant it, or make it a submodule or a published package.`;
}
