import { existsSync, readFileSync, realpathSync, rmdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { codeOf, messageOf, OmsError } from "../../platform/errors.ts";
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import { say } from "./messages.ts";

export interface Change {
  path: string;
  /** Null removes the file. */
  content: string | Uint8Array | null;
}

/** For a file that is wholly the plugin's. Empty when it is already as wanted. */
export function ownFile(path: string, content: string, wanted: boolean): Change[] {
  const goal = wanted ? content : null;
  return readIfPresent(path) === goal ? [] : [{ path, content: goal }];
}

/** Makes every change or none: a failure puts back the files that were already written. */
export function applyChanges(changes: readonly Change[]): void {
  const undo: Change[] = [];
  for (const change of changes) {
    try {
      const before = existsSync(change.path) ? readFileSync(change.path) : null;
      apply(change);
      undo.unshift({ path: change.path, content: before });
    } catch (error) {
      undo.forEach(apply);
      throw new OmsError(say("cannotWrite", { path: change.path, cause: messageOf(error) }), say("cannotWriteFix"));
    }
  }
}

function apply({ path, content }: Change): void {
  if (content === null) {
    rmSync(path, { force: true });
    removeOwnFolders(dirname(path));
  } else if (existsSync(path)) {
    // Settings are often links into a dotfiles repository. The link and the file's mode both stay.
    writeAtomic(realpathSync(path), content, statSync(path).mode & 0o777);
  } else {
    writeAtomic(path, content);
  }
}

/** Removes folders that are now empty, up to the host's own. */
function removeOwnFolders(folder: string): void {
  if (!/^oms(-|$)|^(skills|commands|agents|hooks)$/.test(basename(folder)) && basename(dirname(folder)) !== "oms")
    return;
  try {
    rmdirSync(folder);
  } catch (error) {
    if (["ENOTEMPTY", "EEXIST", "ENOTDIR", "ENOENT"].includes(codeOf(error))) return;
    throw error;
  }
  removeOwnFolders(dirname(folder));
}
