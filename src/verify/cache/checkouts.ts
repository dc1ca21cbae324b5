// A checkout of a large tree costs what changed: its files are a spare's, and its objects are shared with other runs.
import { checkOut, packTree } from "../../workspace/checkout.ts";
import { treeOf } from "../../workspace/commit.ts";
import { isLarge } from "../../workspace/spares.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Store } from "./store.ts";

export interface Checkout {
  /** The submodules that `origin` lacks. */
  missing: string[];
  /** What Git in the checkout must be able to read. */
  readPaths: string[];
  /** Lets a later checkout have the files. Call it only when nothing can run in this one any more. */
  giveBack(): Promise<void>;
}

export interface CheckoutRequest {
  folder: string;
  origin: string;
  base?: string;
  /** For a caller that goes by access times, which only new files tell truly. */
  mustBeNew?: boolean;
}

export async function checkOutFrom(store: Store, tree: Tree, request: CheckoutRequest): Promise<Checkout> {
  const { folder, origin, base = tree.commit, mustBeNew } = request;
  const receipt = store.newFolder();
  const shared = isLarge(tree) ? await sharedObjects(store, tree, base) : undefined;
  const missing = await checkOut(tree, folder, origin, base, {
    shared,
    write: (target, treeId) => store.spares.fill(target, tree, treeId, receipt, mustBeNew),
  });
  return { missing, readPaths: shared ? [shared.folder] : [], giveBack: () => store.spares.giveBack(folder, receipt) };
}

async function sharedObjects(store: Store, tree: Tree, base: string): Promise<{ folder: string; treeId: string }> {
  const treeId = await treeOf(tree.git, base);
  const folder =
    store.find("objects", treeId) ?? store.publish("objects", treeId, await packTree(tree, base, store.newFolder()));
  return { folder, treeId };
}
