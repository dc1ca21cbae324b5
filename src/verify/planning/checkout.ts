// A checkout's files, as detection reads them.
import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { Files } from "../../ecosystems/ecosystem.ts";
import { isDependencyOutput } from "../../ecosystems/paths.ts";
import { leadsOutside, readIfPresent } from "../../platform/files.ts";
import { entriesOf, walk } from "../../platform/folders.ts";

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

export function filesIn(root: string): Checkout {
  const views = new Map<string, Checkout>();
  const viewOf = (folder: string): Checkout => {
    const view = views.get(folder) ?? open(folder);
    views.set(folder, view);
    return view;
  };
  const open = (folder: string): Checkout => {
    let paths: string[] | undefined;
    return {
      has: (path) => existsSync(join(folder, path)),
      read(path) {
        if (leadsOutside(root, join(folder, path))) return "";
        const stats = existsSync(join(folder, path)) ? statSync(join(folder, path)) : null;
        const text = stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readIfPresent(join(folder, path)) : null;
        return text?.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n") ?? "";
      },
      get paths() {
        paths ??= walk(folder, isSearched).sort();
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
