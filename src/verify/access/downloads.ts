// What OMS may take from the operator's package cache or checkout when set-up cannot reach its registry. It needs no question.
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { isDirectPath, readPlainFile, statsOf } from "../../platform/folders.ts";
import { Git } from "../../workspace/git.ts";
import { gitDirOf } from "../../workspace/repository.ts";
import type { Step } from "../dependencies/steps.ts";

/**
 * The downloads that a step may have, by their paths in set-up's temporary folder. Each must meet three conditions.
 * - The base locks it too. Anyone can put a file in the cache, so a hash that a change brings proves nothing.
 * - The operator has installed it in this checkout. The cache also holds the private packages of other projects.
 * - Its bytes have the locked hash. No installed file is used, so an edit of one changes nothing.
 *
 * Null when one that is installed is missing or damaged, since an installer may leave out an optional package in silence.
 */
export async function cachedDownloads(
  checkout: string,
  { installer: { cache }, folder }: Step,
  manifests: Texts,
  baseManifests: Texts,
): Promise<Map<string, Buffer> | null> {
  if (!cache) return null;
  const record = join(folder, cache.installRecord);
  const text = isDirectPath(checkout, record) ? readPlainFile(join(checkout, record)) : null;
  // A record that came with the repository says nothing of what the operator installed.
  if (!text || (await holdsTrackedFiles(checkout, dirname(record)))) return null;
  const installed = new Set(cache.installed(text).map(({ id }) => id));
  const trusted = new Set(cache.locked(within(baseManifests, folder)).map(({ id }) => id));
  const source = cache.operatorsFolder();
  const downloads = new Map<string, Buffer>();
  for (const { id, path, sha512 } of cache.locked(within(manifests, folder))) {
    if (!trusted.has(id)) return null;
    if (!installed.has(id)) continue;
    const content = existsSync(join(source, path)) ? readFileSync(join(source, path)) : null;
    if (!content || createHash("sha512").update(content).digest("hex") !== sha512) return null;
    downloads.set(join(cache.setupFolder, path), content);
  }
  return downloads.size > 0 ? downloads : null;
}

/**
 * The folders in which the operator has installed a step's dependencies. Null unless the checkout has just these
 * manifests, since the packages would otherwise be those of other versions, or of a project that the tree does not hold.
 */
export async function installedFolders(checkout: string, step: Step, manifests: Texts): Promise<string[] | null> {
  const { portableFolder } = step.installer;
  const isSame = ([path, text]: [string, string]): boolean =>
    isDirectPath(checkout, path) && lines(readPlainFile(join(checkout, path)) ?? "") === lines(text);
  if (!portableFolder || ![...manifests].every(isSame)) return null;
  const projects = [...within(manifests, step.folder).keys()].map((path) => join(step.folder, dirname(path)));
  const folders = [...new Set(projects.map((project) => join(project, portableFolder)))].filter(
    (path) => isDirectPath(checkout, path) && statsOf(join(checkout, path))?.isDirectory(),
  );
  for (const folder of folders) if (await holdsTrackedFiles(checkout, folder)) return null;
  return folders.length > 0 ? folders : null;
}

/** Git may have changed the line ends on checkout. */
const lines = (text: string): string => text.replaceAll("\r\n", "\n");

async function holdsTrackedFiles(checkout: string, folder: string): Promise<boolean> {
  const gitDir = gitDirOf(checkout);
  const args = ["ls-files", "-z", "--", `:(icase,literal)${folder}`];
  return gitDir !== null && (await new Git(gitDir).list(args, { workTree: checkout })).length > 0;
}
