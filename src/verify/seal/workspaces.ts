// A package that leaves its workspace leaves the checks that run in every member.
import { posix } from "node:path";
import { named, type Texts, within } from "../../ecosystems/ecosystem.ts";
import { workspaceManifests } from "../../ecosystems/node.ts";
import { isInside } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";
import { isManifest } from "../paths.ts";

export interface MembershipChanges {
  /** Folders of the packages that still exist and are members no more, each with the file that listed it. */
  dropped: { folder: string; listedIn: string }[];
  /** Folders of the members that are gone altogether. */
  deleted: string[];
}

export async function membershipChanges(base: Tree, candidate: Tree): Promise<MembershipChanges> {
  const before = await base.texts(base.paths.filter(isManifest));
  const after = await candidate.texts(candidate.paths.filter(isManifest));
  const added = named(after, "package.json").filter(([path]) => !before.has(path));
  const changes: MembershipChanges = { dropped: [], deleted: [] };
  for (const [rootManifest] of named(before, "package.json")) {
    const root = posix.dirname(rootManifest);
    const listedIn = [posix.join(root, "pnpm-workspace.yaml")].find((path) => before.has(path)) ?? rootManifest;
    const members = membersOf(before, root);
    const remaining = new Set(members.length > 0 ? membersOf(after, root) : []);
    for (const member of members.filter((path) => !remaining.has(path))) {
      const folder = posix.dirname(member);
      if (after.has(member)) changes.dropped.push({ folder, listedIn });
      // Beside a new package it may have moved, and its checks must not change unseen on the way.
      else if (added.length === 0 && !candidate.paths.some((path) => isInside(path, folder)))
        changes.deleted.push(folder);
    }
  }
  return changes;
}

function membersOf(manifests: Texts, root: string): string[] {
  const inside = within(manifests, root);
  const members = workspaceManifests({ paths: [...inside.keys()], read: (path) => inside.get(path) ?? "" });
  return members.map((path) => posix.join(root, path));
}
