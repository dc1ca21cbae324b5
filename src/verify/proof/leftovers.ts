// The files that runs with a mutant have left in a checkout. Left there, one could make the tests fail for every later mutant.
import { join } from "node:path";
import { isDependencyOutput } from "../../ecosystems/paths.ts";
import { ancestors } from "../../platform/files.ts";
import { removeFolder, walk } from "../../platform/folders.ts";
import type { Workbench } from "../workbench.ts";

export class Leftovers {
  private readonly trackedFolders: Set<string>;

  /** `kept` are the untracked paths that are no mutant's doing, such as caches and builds. Checkouts of one tree share it. */
  constructor(
    private readonly bench: Workbench,
    private readonly kept: Set<string>,
  ) {
    this.trackedFolders = new Set([...bench.tree.files.keys()].flatMap((path) => ancestors(path)));
    this.keep(this.list());
  }

  list(): string[] {
    const { places, tree } = this.bench;
    return walk(places.work, (path) => this.trackedFolders.has(path)).filter(
      (path) => !tree.files.has(path) && !this.kept.has(path) && !isDependencyOutput(path),
    );
  }

  keep(paths: readonly string[]): void {
    for (const path of paths) this.kept.add(path);
  }

  /** Keeps whatever `work` creates. */
  async keeping<Result>(work: () => Promise<Result>): Promise<Result> {
    const before = new Set(this.list());
    const result = await work();
    this.keep(this.list().filter((path) => !before.has(path)));
    return result;
  }

  /** No command may be running, since it could swap a folder for a link that leads out of the checkout. */
  async remove(): Promise<void> {
    for (const path of this.list()) await removeFolder(join(this.bench.places.work, path));
  }
}
