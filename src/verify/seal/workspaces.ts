// A package that leaves its workspace leaves the checks that run in every member.

import { posix } from "node:path";
import { isManifest, isProjectManifest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { isInside } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";

export interface MembershipChanges {
  /** Folders of the packages that still exist and are members no more, each with the file that listed it. */
  dropped: { folder: string; listedIn: string }[];
  /** Folders of the members that are gone altogether. */
  deleted: string[];
}

export async function membershipChanges(base: Tree, candidate: Tree): Promise<MembershipChanges> {
  const before = await base.texts(base.paths.filter(isManifest));
  const after = await candidate.texts(candidate.paths.filter(isManifest));
  const hasNewProject = [...after.keys()].some((path) => isProjectManifest(path) && !before.has(path));
  const remaining = new Set(collect(({ seal }) => seal?.workspaces?.(after)).flatMap(({ members }) => members));
  const changes: MembershipChanges = { dropped: [], deleted: [] };
  for (const { listedIn, members } of collect(({ seal }) => seal?.workspaces?.(before))) {
    for (const member of members.filter((path) => !remaining.has(path))) {
      const folder = posix.dirname(member);
      if (after.has(member)) changes.dropped.push({ folder, listedIn });
      // Beside a new package it may have moved, and its checks must not change unseen on the way.
      else if (!hasNewProject && !candidate.paths.some((path) => isInside(path, folder))) changes.deleted.push(folder);
    }
  }
  return changes;
}
