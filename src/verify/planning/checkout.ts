// A checkout's files, as detection reads them.

import { existsSync, statSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { Files } from "../../ecosystems/ecosystem.ts";
import { isDependencyOutput } from "../../ecosystems/paths.ts";
import { ancestors, leadsOutside, readIfPresent } from "../../platform/files.ts";
import { entriesOf, walk } from "../../platform/folders.ts";
import { unixText } from "../../platform/text.ts";

const DETECTION_DEPTH = 4;
const MAX_FILE_BYTES = 20 * 1024 * 1024;

export interface Checkout extends Files {
  inside(folder: string): Checkout;
  /** The names in one folder, hidden ones too. */
  list(folder: string): string[];
}

export type CiFiles = Pick<Checkout, "read" | "list">;

function isSearched(folder: string): boolean {
  return (
    folder.split("/").length < DETECTION_DEPTH &&
    !/^(\..*|target)$/.test(basename(folder)) &&
    !isDependencyOutput(folder)
  );
}

/** Checks run in a clean copy, so a file that Git ignores, such as a local lockfile, must not decide how they are run. */
export function filesIn(root: string, ignored: readonly string[]): Checkout {
  const hidden = new Set(ignored.map((path) => path.replace(/\/$/, "")));
  const isHidden = (path: string): boolean => {
    const fromRoot = relative(root, path);
    return [...ancestors(fromRoot), fromRoot].some((one) => hidden.has(one));
  };
  const has = (path: string): boolean => existsSync(path) && !isHidden(path);
  const views = new Map<string, Checkout>();
  const viewOf = (folder: string): Checkout => {
    const view = views.get(folder) ?? open(folder);
    views.set(folder, view);
    return view;
  };
  const open = (folder: string): Checkout => {
    let paths: string[] | undefined;
    return {
      has: (path) => has(join(folder, path)),
      read(path) {
        if (leadsOutside(root, join(folder, path))) return "";
        const stats = has(join(folder, path)) ? statSync(join(folder, path)) : null;
        const text = stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readIfPresent(join(folder, path)) : null;
        return unixText(text ?? "");
      },
      get paths() {
        paths ??= walk(folder, (path) => isSearched(path) && !isHidden(join(folder, path)))
          .filter((path) => !isHidden(join(folder, path)))
          .sort();
        return paths;
      },
      inside: (path) => viewOf(join(folder, path)),
      list: (path) =>
        entriesOf(join(folder, path))
          .map(({ name }) => name)
          .sort(),
    };
  };
  return viewOf(join(root));
}
