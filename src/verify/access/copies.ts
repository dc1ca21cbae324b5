// The plan's `copy` files: what checks and workers get from the operator's checkout beside the commit.
import { readFileSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import type { Wish } from "../../campaign/checks/wishes.ts";
import { collect } from "../../ecosystems/registry.ts";
import { sha256 } from "../../platform/digest.ts";
import { OmsError } from "../../platform/errors.ts";
import { isInside } from "../../platform/files.ts";
import { walk } from "../../platform/folders.ts";
import { anywhere } from "../../platform/glob.ts";
import { type Gate, wishFor } from "./gate.ts";
import { isOffLimits, resolveLinks } from "./off-limits.ts";

export const MAX_COPY_MIB = 256;
const SECRET_SETTING = /(?:token|secret|pass|key|credential)\w{0,40}"?\s*[=:]\s*["']?([^\s"']+)/gi;

/** What set-up installs afresh, so that .worktreeinclude need not bring it. */
export const isInstalled = anywhere(collect(({ paths }) => paths?.dependencyOutputs));

export interface Copies {
  files: { path: string; content: Buffer; mode: number }[];
  missing: string[];
  digest: string;
  /** The values in them that look like credentials, to keep out of logs. */
  secrets: string[];
}

export interface CopySource {
  checkout: string;
  /** The paths that the operator's own files name. */
  own: readonly string[];
  /** Whether a link that came with the repository decides where this path leads. */
  followsTrackedLink(path: string): boolean;
}

export function copyWish(checkout: string, path: string): Wish {
  const target = targetOf(checkout, path);
  const link = target === null ? "" : `, which leads to ${target}`;
  return wishFor(`a copy of ${path} from your checkout${link}`, "the checks and the workers");
}

/** Null for a path that passes through no link. */
function targetOf(checkout: string, path: string): string | null {
  const direct = join(resolveLinks(checkout), path);
  return resolveLinks(direct) === direct ? null : resolveLinks(direct);
}

export function readCopies(paths: readonly string[], source: CopySource, gate: Gate): Copies {
  const { checkout } = source;
  const own = new Set(source.own);
  const statsOf = (path: string): Stats | undefined => statSync(join(checkout, path), { throwIfNoEntry: false });
  const allows = (path: string, named: string): boolean => {
    const target = targetOf(checkout, path);
    if (
      !gate.allows(copyWish(checkout, path), { isOwn: own.has(named) && !(target && source.followsTrackedLink(path)) })
    )
      return false;
    if (!target || isInside(target, resolveLinks(checkout)) || !isOffLimits(target, [])) return true;
    throw new OmsError(
      `${path} is to be copied, but it is a link to ${target}, where logins are kept.`,
      'Remove it from "copy" in .oms.json, or from .worktreeinclude.',
    );
  };
  const granted = paths.filter((path) => allows(path, path));
  const found = granted
    .flatMap((path) => {
      if (!statsOf(path)?.isDirectory()) return [path];
      // A grant covers the folder that was shown, so a link that leads out of it is a wish of its own.
      const folder = resolveLinks(join(checkout, path));
      const isCovered = (file: string): boolean => isInside(resolveLinks(join(checkout, file)), folder);
      return walk(checkout, () => true, path).filter(
        (file) => statsOf(file)?.isFile() && (isCovered(file) || allows(file, path)),
      );
    })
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
    missing: granted.filter((path) => !statsOf(path)),
    digest: sha256(files.map(({ path, content }) => `${path}\0${sha256(content)}`).join("\0")),
    secrets: settings.flatMap((text) => [...text.matchAll(SECRET_SETTING)].map(([, value = ""]) => value)),
  };
}
