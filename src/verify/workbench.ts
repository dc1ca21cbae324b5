import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { delimiter, dirname, join, relative } from "node:path";
import { isDependencyOutput } from "../ecosystems/paths.ts";
import { collect } from "../ecosystems/registry.ts";
import type { CheckPlace } from "../ecosystems/toolchain.ts";
import { copyPath, entriesOf, forceFolder, removeFolder, watchReads } from "../platform/folders.ts";
import { packagePath } from "../platform/package.ts";
import { limitsOf } from "../sandbox/limits.ts";
import { createPlaces, type Layer, type Outcome, type Places, type SandboxRequest } from "../sandbox/sandbox.ts";
import { shortTempFolder } from "../sandbox/unconfined.ts";
import { addBase, headFile } from "../workspace/checkout.ts";
import { watchEdits } from "../workspace/edits.ts";
import { assumeFilteredUnchanged } from "../workspace/filters.ts";
import type { Tree } from "../workspace/tree.ts";
import { type Crossing, crossingFor } from "./access/crossing.ts";
import { copyOutside } from "./access/outside-copy.ts";
import { linkCommand } from "./access/supplies.ts";
import { type Checkout, checkOutFrom } from "./cache/checkouts.ts";
import type { Context } from "./context.ts";
import { projectVariables } from "./dependencies/variables.ts";

export const REBUILD_TIMEOUT_SECONDS = 1800;

export interface Dependencies {
  /** Tells this install from any other, even one of the same files. */
  id?: string;
  /** Why set-up could not download for the checks. */
  unfetched?: string[];
  /** The cache entry, with `work` and `home` inside. Null when nothing was installed. */
  folder: string | null;
  /** What goes into a checkout. */
  paths: string[];
  /** Folders of compiled third-party code. They go into a checkout too, and are of no use at a worktree's path. */
  compiled?: string[];
  /** Builds the project's own part, on every checkout. */
  rebuild: string;
  /** Whether set-up built the project itself, so that the checks may not see a later edit of its source. */
  holdsProject?: boolean;
}

type RunOptions = Partial<Pick<SandboxRequest, "env" | "network" | "readPaths" | "forwardPorts" | "signal">> & {
  timeoutSeconds: number;
  /** The folder that the command enters, whose project's variables it gets. */
  cwd?: string;
};

/** A clean checkout with a HOME of its own, in which sandboxed commands run one after another. */
export class Workbench {
  readonly places: Places;
  /** The places as a command sees them. */
  readonly inside: Places;
  /** A file that changed after this time was changed by a command. */
  checkedOutMs = 0;
  /** A patch for each tracked file whose content is no longer the tree's. */
  edits = async (): Promise<Map<string, string>> => new Map();
  /** Whether a command may have asked Git about the commit. */
  hasReadCommit = (): boolean => true;
  /** Set when the project's own install scripts failed on this tree. */
  failedRebuild: Outcome | null = null;
  private checkout: Checkout | undefined;
  private readonly layers: Layer[] = [];
  private readonly beside: { source: string; path: string }[] = [];
  private installed: readonly string[] = [];

  private constructor(
    private readonly context: Context,
    readonly tree: Tree,
    private readonly folder: string,
  ) {
    this.places = createPlaces(folder);
    if (context.sandbox.note !== null) this.places.tmp = shortTempFolder();
    this.inside = context.sandbox.inside(this.places);
  }

  /** With null for `dependencies` the bench is for installing them, and gets none of the `copy` files. */
  static async during<Result>(
    context: Context,
    tree: Tree,
    dependencies: Dependencies | null,
    work: (bench: Workbench) => Promise<Result>,
  ): Promise<Result> {
    const bench = new Workbench(context, tree, context.store.newFolder());
    try {
      bench.checkout = await checkOutFrom(context.store, tree, {
        folder: bench.places.work,
        origin: context.checkout,
        base: context.base,
        mustBeNew: dependencies === null,
      });
      for (const path of bench.checkout.missing) {
        context.notes.add(
          `The submodule ${path} was empty: run "git submodule update --init --recursive" in the checkout.`,
        );
      }
      bench.checkedOutMs = lstatSync(join(bench.places.work, ".git/index")).ctimeMs;
      bench.addHomeAndOutsideFiles();
      if (dependencies) {
        if (context.shownBase) await addBase(tree, context.shownBase, bench.places.work);
        bench.edits = watchEdits(tree, context.checkout, bench.places.work, join(bench.folder, "git"));
        await assumeFilteredUnchanged(tree, context.checkout, bench.places.work);
        bench.hasReadCommit = watchReads(headFile(bench.places.work));
        await bench.addDependencies(dependencies);
      }
      return await work(bench);
    } finally {
      // Without a sandbox, a process may outlive its command.
      if (context.sandbox.note === null) await bench.checkout?.giveBack();
      else await removeFolder(bench.places.tmp);
      await removeFolder(bench.folder);
    }
  }

  get lacksSubmodule(): boolean {
    return Boolean(this.checkout?.missing.length);
  }

  get env(): Record<string, string> {
    return this.envWith(false);
  }

  private crossing(network: boolean): Crossing {
    return crossingFor(network ? "setup" : "check", this.context);
  }

  private envWith(network: boolean, cwd = "."): Record<string, string> {
    const { tools, plan } = this.context;
    const { env, grantedEnv } = this.crossing(network);
    const placeOf = (folder: string): CheckPlace => ({
      ...this.inside,
      work: join(this.inside.work, folder),
      setup: plan.setup ?? "",
      installed: this.installed.map((path) => relative(folder, path)).filter((path) => !path.startsWith("../")),
      network,
    });
    return {
      ...env,
      ...projectVariables(
        `${tools.env.PATH}${delimiter}${packagePath("config/verify/bin")}`,
        plan.setup,
        cwd,
        (folder) => collect(({ toolchain }) => toolchain?.checkEnv?.(placeOf(folder))),
      ),
      HOME: this.inside.home,
      TMPDIR: this.inside.tmp,
      USER: process.env.USER ?? String(userInfo().uid),
      LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
      CI: "true",
      ...grantedEnv,
      ...plan.env,
    };
  }

  run(
    command: string,
    { env, cwd, network = false, readPaths = [], forwardPorts = [], timeoutSeconds, signal }: RunOptions,
  ): Promise<Outcome> {
    const { sandbox, hidden, plan } = this.context;
    const crossing = this.crossing(network);
    return sandbox.run({
      command,
      places: this.places,
      env: { ...this.envWith(network, cwd), ...env },
      timeoutSeconds,
      signal,
      limits: limitsOf(plan),
      network,
      forwardPorts: [...crossing.ports, ...forwardPorts],
      readPaths: [...crossing.readPaths, ...(this.checkout?.readPaths ?? []), ...readPaths],
      hidden,
      onOutput: this.context.onOutput,
      layers: this.layers,
      beside: this.beside,
    });
  }

  /** Set-up needs these too. What it leaves in HOME is cached with them, so a cached HOME has them as well. */
  private addHomeAndOutsideFiles(): void {
    for (const [name, text] of Object.entries(this.crossing(true).homeFiles))
      writeFileSync(join(this.places.home, name), text);
    for (const [index, folder] of this.context.outside.supplied.entries()) {
      const copy = join(this.folder, `outside-${index}`);
      copyOutside(folder, copy);
      this.beside.push({ source: copy, path: folder.path });
    }
  }

  private async addDependencies({ folder, paths, compiled = [], rebuild }: Dependencies): Promise<void> {
    const { work } = this.places;
    if (folder) {
      for (const path of [...paths, ...compiled]) await this.place(join(folder, "work", path), "work", path);
      if (entriesOf(join(folder, "home")).length > 0) await this.place(join(folder, "home"), "home", "");
    }
    this.installed = paths;
    for (const { path, content, mode } of this.context.copies.files) {
      if (path.includes("/")) forceFolder(work, dirname(path));
      rmSync(join(work, path), { recursive: true, force: true });
      writeFileSync(join(work, path), content, { mode });
    }
    const unlisted = [...paths, ...compiled, ...this.context.plan.copy].map(
      (path) => `/${path.replace(/[\\*?[]/g, "\\$&")}\n`,
    );
    writeFileSync(join(work, ".git/info/exclude"), unlisted.join(""));
    const links = linkCommand(this.context.supplies);
    if (links) await this.run(links, { timeoutSeconds: REBUILD_TIMEOUT_SECONDS });
    const rebuilt = rebuild ? await this.run(rebuild, { timeoutSeconds: REBUILD_TIMEOUT_SECONDS }) : null;
    if (rebuilt && rebuilt.exit !== 0) {
      this.failedRebuild = rebuilt;
      this.context.notes.add(`The project's own install scripts failed without the network: ${rebuild}`);
    }
  }

  private async place(source: string, place: Layer["place"], path: string): Promise<void> {
    const root = this.places[place];
    if (path.includes("/")) forceFolder(root, dirname(path));
    rmSync(join(root, path), { recursive: true, force: true });
    // A build may remove its output folder, which it could not do to a mount.
    const isThirdParty = place === "home" || isDependencyOutput(path);
    if (isThirdParty && lstatSync(source).isDirectory() && (await this.context.sandbox.canLayer(this.folder))) {
      mkdirSync(join(root, path));
      this.layers.push({ source, place, path, changes: join(this.folder, `layer-${this.layers.length}`) });
    } else {
      await copyPath(source, join(root, path));
    }
  }
}
