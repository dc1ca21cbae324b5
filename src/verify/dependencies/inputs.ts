// What an install depends on besides the manifests. It serves every tree in which these are the same.
import { posix } from "node:path";
import picomatch from "picomatch";
import type { Texts } from "../../ecosystems/manifest.ts";
import { isCode, isLockfile, isManifest } from "../../ecosystems/paths.ts";
import { ancestors } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";
import { foldersOf, type Reads } from "./reads.ts";

export interface Inputs {
  /** Their content counts. */
  files: string[];
  /** Every name in them counts. */
  folders: string[];
  /** Whether these exist counts: each is a path, or a name in any folder, or a pattern for names in `searched`. */
  paths: string[];
  names: string[];
  patterns: string[];
  searched: string[];
}

export interface Observed {
  tree: Tree;
  command: string;
  manifests: Texts;
  reads: Reads;
  /** Whether anything but a package manager did the reading. */
  ranScripts: boolean;
  /** Whether every listing counts. A failed install may have missed a file, and a copy of the project has them all. */
  needsEveryName: boolean;
}

const WORD = /[\p{L}\p{N}_.@+*/-]+/gu;
const isText = (text: string): boolean => !text.includes("\0");

/**
 * A look for a file that is not there leaves no trace. But its name must come from somewhere: from a listing, from the
 * command, from a file that was read, or from the package manager itself, whose files are the manifests.
 */
export async function inputsOf(observed: Observed): Promise<Inputs> {
  const { tree, command, manifests, reads, ranScripts, needsEveryName } = observed;
  const files = reads.files.filter((path) => !manifests.has(path));
  const texts = [...manifests, ...(await tree.texts(files))].filter(
    ([path, text]) => !isLockfile(path) && isText(text),
  );
  const scripts = ranScripts ? [command, ...texts.flatMap(([path, text]) => (isManifest(path) ? [] : text))] : [];
  const names = new Set(scripts.flatMap(wordsIn).map((word) => posix.basename(word)));

  // Package managers list folders to find manifests and build targets, and take nothing else from them.
  const withManifests = new Set([".", ...[...manifests.keys()].filter(isManifest).flatMap(ancestors)]);
  const withReadFiles = new Set(files.map(posix.dirname));
  const counts = (folder: string): boolean =>
    withManifests.has(folder)
      ? ranScripts && withReadFiles.has(folder)
      : ranScripts || needsEveryName || withReadFiles.has(folder);
  return {
    files,
    folders: reads.folders.filter(counts),
    paths: [...new Set(texts.flatMap(([path, text]) => pathsIn(path, text)))],
    names: [...names],
    patterns: [...names].filter((name) => name.includes("*") && /\w/.test(name)),
    searched: reads.folders,
  };
}

/** Stands in for the reads of package managers where the file system records none: all that the manifests lead to. */
export async function likelyReads(tree: Tree, manifests: Texts): Promise<Reads> {
  const files = new Set<string>();
  for (let texts = [...manifests]; texts.length > 0; ) {
    const named = new Set(texts.flatMap(([path, text]) => (isText(text) ? pathsIn(path, text) : [])));
    const isNamed = (path: string): boolean =>
      named.has(path) || (path.includes("/") && named.has(posix.dirname(path)));
    const found = tree.paths.filter((path) => isNamed(path) && !isCode(path) && !files.has(path));
    for (const path of found) files.add(path);
    texts = [...(await tree.texts(found))];
  }
  return {
    files: [...files],
    folders: [...new Set([...files].filter((path) => path.includes("/")).map(posix.dirname))],
    git: false,
  };
}

/** What `tree` has at each input, by path. */
export function stateOf(tree: Tree, inputs: Inputs): Map<string, string> {
  const [files, folders, paths] = [new Set(inputs.files), new Set(inputs.folders), new Set(inputs.paths)];
  const [names, searched, matches] = [new Set(inputs.names), new Set(inputs.searched), picomatch(inputs.patterns)];
  const pieces = new Set(inputs.names.flatMap(piecesOf));
  // A script may put a name together, as in `.env.$MODE`.
  const isNamed = (name: string): boolean =>
    names.has(name) || (piecesOf(name).length > 1 && piecesOf(name).every((piece) => pieces.has(piece)));
  const state = new Map<string, string>();
  for (const path of [...tree.paths, ...foldersOf(tree).slice(1)]) {
    const [folder, name, entry] = [posix.dirname(path), posix.basename(path), tree.files.get(path)];
    const isSought = paths.has(path) || isNamed(name) || (searched.has(folder) && matches(name));
    if (entry && files.has(path)) state.set(path, `${entry.mode} ${entry.id}`);
    else if (folders.has(folder) || isSought) state.set(path, entry?.mode ?? "folder");
  }
  return state;
}

/** The differences between two trees that could change the install. */
export function relevantDifferences(given: Tree, wanted: Tree, inputs: Inputs): string[] {
  const [before, after] = [stateOf(given, inputs), stateOf(wanted, inputs)];
  const differs = (path: string): boolean => before.get(path) !== after.get(path);
  return given.differences(wanted).filter((path) => [path, ...ancestors(path)].some(differs));
}

const piecesOf = (name: string): string[] => name.split(/[._-]/).filter(Boolean);
const wordsIn = (text: string): string[] => [...new Set(text.match(WORD))];

/** Each word of a file as a path, from the root and from the file's own folder. */
function pathsIn(file: string, text: string): string[] {
  const starts = [".", posix.dirname(file)];
  return wordsIn(text).flatMap((word) => starts.map((start) => posix.join(start, word, ".")));
}
