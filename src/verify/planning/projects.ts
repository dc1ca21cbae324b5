// The projects of a repository: each stack at the root, and those in subfolders that nothing above them runs.
import { posix } from "node:path";
import known from "../../../config/verify/commands.json" with { type: "json" };
import type { Detected, Ecosystem } from "../../ecosystems/ecosystem.ts";
import { isFixture, isLockfile, isManifest, isTest } from "../../ecosystems/paths.ts";
import { ecosystems } from "../../ecosystems/registry.ts";
import { ancestors } from "../../platform/files.ts";
import { anywhere } from "../../platform/glob.ts";
import { kindOf } from "./check-kind.ts";
import type { Checkout } from "./checkout.ts";

const MAX_FOLDERS = 60;
const ASIDE = new RegExp(`^(${known.asideFolders.replaceAll(" ", "|")})$`, "i");

export interface DetectedProject extends Detected {
  ecosystem: Ecosystem;
  folder: string;
  /** The manifests that it was detected from. */
  source: string;
  /** It joins the plan only when a planned command runs in it. */
  isOptional: boolean;
}

/** Whether a folder holds examples, fixtures, templates, documentation or tooling, and not the product. */
export const isAside = (folder: string): boolean => folder.split("/").some((name) => ASIDE.test(name));

export const holds = (folder: string, inner: string): boolean => folder === "." || `${inner}/`.startsWith(`${folder}/`);

const hasTest = ({ checks }: Detected): boolean => checks.some((check) => kindOf(check) === "test");

export function projectsIn(root: Checkout): DetectedProject[] {
  const submodules = [...root.read(".gitmodules").matchAll(/^\s*path\s*=\s*(.*\S)/gm)].map(([, path = ""]) => path);
  const isForeign = (folder: string): boolean =>
    [...ancestors(folder), folder].some((one) => submodules.includes(one) || root.has(`${one}/.git`));
  return ecosystems.flatMap((ecosystem) => (ecosystem.detect ? projectsOf(ecosystem, root, isForeign) : []));
}

function projectsOf(ecosystem: Ecosystem, root: Checkout, isForeign: (folder: string) => boolean): DetectedProject[] {
  const [isOwn, isSource] = [anywhere(ecosystem.paths?.projects ?? []), anywhere(ecosystem.sources)];
  const isOwnLock = anywhere(ecosystem.paths?.lockfiles ?? []);
  const manifests = root.paths.filter((path) => isOwn(path) && !isFixture(path));
  const texts = (): Map<string, string> =>
    new Map(root.paths.filter((path) => isManifest(path) && !isLockfile(path)).map((path) => [path, root.read(path)]));
  const folders = [...new Set(manifests.map(posix.dirname))].filter((folder) => folder !== ".");
  const members = new Set(
    folders.length > 0 ? ecosystem.seal?.workspaces?.(texts()).flatMap((one) => one.members.map(posix.dirname)) : [],
  );
  const candidates = folders
    .filter((folder) => !members.has(folder) && !isForeign(folder))
    .sort(
      (left, right) =>
        Number(isAside(left)) - Number(isAside(right)) || left.split("/").length - right.split("/").length,
    );
  // A root that only holds settings for the projects under it, and has no name and no tests of its own.
  const isShell = (): boolean => {
    const { projectName } = ecosystem.commands ?? {};
    const tests = root.paths.filter((path) => isSource(path) && isTest(path));
    return (
      projectName !== undefined &&
      !ecosystem.seal?.workspaces &&
      manifests.every((path) => path.includes("/") || !projectName(root.read(path))) &&
      tests.length > 0 &&
      tests.every((path) => folders.some((folder) => !isAside(folder) && holds(folder, path)))
    );
  };
  const projects: DetectedProject[] = [];
  for (const folder of [".", ...candidates.slice(0, MAX_FOLDERS)]) {
    const files = root.inside(folder);
    const above = projects.findLast((project) => !project.isFallback && holds(project.folder, folder));
    // Where a stack lists no members, the project above is taken to build all that lies under it.
    const isPart = above && hasTest(above) && !above.excludesNested;
    const isLocked = files.list(".").some(isOwnLock);
    if (isPart && !ecosystem.seal?.workspaces && !isLocked) continue;
    const detected = ecosystem.detect?.(files);
    if (!detected) continue;
    const isOptional =
      folder !== "." &&
      (isAside(folder) ||
        !hasTest(detected) ||
        Boolean(isPart && !isLocked) ||
        !files.paths.some((path) => isSource(path) && (!detected.excludesNested || isTest(path))));
    const own = manifests.filter((path) => posix.dirname(path) === folder).slice(0, 2);
    const source = own.join(" and ") || `the ${ecosystem.name} files${folder === "." ? "" : ` in ${folder}`}`;
    projects.push({
      ...detected,
      isFallback: folder === "." && (detected.isFallback || isShell()),
      ecosystem,
      folder,
      source,
      isOptional,
    });
  }
  return projects;
}
