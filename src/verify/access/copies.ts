import { readFileSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { collect } from "../../ecosystems/registry.ts";
import { sha256 } from "../../platform/digest.ts";
import { OmsError } from "../../platform/errors.ts";
import { walk } from "../../platform/folders.ts";
import { anywhere } from "../../platform/glob.ts";

export const MAX_COPY_MIB = 256;

/** What set-up installs afresh, so that .worktreeinclude need not bring it. */
export const isInstalled = anywhere(collect(({ paths }) => paths?.dependencyOutputs));

/** The plan's `copy` files, as the operator's checkout has them. */
export interface Copies {
  files: { path: string; content: Buffer; mode: number }[];
  missing: string[];
  digest: string;
  /** The values in them that look like credentials, to keep out of logs. */
  secrets: string[];
}

export function readCopies(checkout: string, paths: readonly string[]): Copies {
  const statsOf = (path: string): Stats | undefined => statSync(join(checkout, path), { throwIfNoEntry: false });
  const found = paths
    .flatMap((path) => (statsOf(path)?.isDirectory() ? walk(checkout, () => true, path) : [path]))
    .flatMap((path) => {
      const stats = statsOf(path);
      return stats?.isFile() ? [{ path, stats }] : [];
    });
  if (found.reduce((sum, { stats }) => sum + stats.size, 0) > MAX_COPY_MIB * 1024 * 1024) {
    throw new OmsError(
      `The files that "copy" in .oms.json and .worktreeinclude name hold more than ${MAX_COPY_MIB} MiB.`,
      'Name fewer, or have "setup" fetch the large ones.',
    );
  }
  const files = found.map(({ path, stats }) => ({
    path,
    content: readFileSync(join(checkout, path)),
    mode: stats.mode & 0o777,
  }));
  const settings = files.filter(({ content }) => content.length < 100_000).map(({ content }) => content.toString());
  return {
    files,
    missing: paths.filter((path) => !statsOf(path)),
    digest: sha256(files.map(({ path, content }) => `${path}\0${sha256(content)}`).join("\0")),
    secrets: settings.flatMap((text) =>
      [...text.matchAll(/(?:token|secret|pass|key|credential)\w{0,40}"?\s*[=:]\s*["']?([^\s"']+)/gi)].map(
        (match) => match[1] ?? "",
      ),
    ),
  };
}
