import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, join } from "node:path";
import { execaSync } from "execa";
import { codeOf } from "../../platform/errors.ts";
import { readIfPresent } from "../../platform/files.ts";
import { entriesOf, isLeftOver, removeFolder } from "../../platform/folders.ts";
import { Spares } from "../../workspace/spares.ts";

const MAX_ENTRIES = { dependencies: 8, results: 256, objects: 3 };
/** For each shelf. The most recently used entry stays whatever its size. */
const MAX_KILOBYTES = 10 * 1024 ** 2;
const SIZE_FILE = "kilobytes";
type Shelf = keyof typeof MAX_ENTRIES;

/**
 * One call's share of the verifier's folder. Its scratch space is named after its process, so that whoever comes next
 * can tell the leftovers of a killed run. Cache entries are folders that appear by one rename.
 */
export class Store {
  /** The local and the UTC date when the call began. Keys hold it, since a test or a registry may change with it. */
  readonly date = `${new Date().toDateString()} ${new Date().getUTCDate()}`;
  private own: Store | undefined;
  private readonly made = new Map<string, unknown>();

  private constructor(
    private readonly root: string,
    readonly scratch: string,
  ) {}

  static async during<Result>(folder: string, work: (store: Store) => Promise<Result>): Promise<Result> {
    mkdirSync(join(folder, "runs"), { recursive: true, mode: 0o700 });
    const runs = realpathSync(join(folder, "runs"));
    for (const { name } of entriesOf(runs)) if (isLeftOver(name)) await removeFolder(join(runs, name));
    const store = new Store(realpathSync(folder), mkdtempSync(join(runs, `${process.pid}-`)));
    try {
      return await work(store);
    } finally {
      await removeFolder(store.scratch);
    }
  }

  /** A store for this call alone. It starts empty, and is removed with the scratch space. */
  get temporary(): Store {
    this.own ??= new Store(this.newFolder(), this.scratch);
    return this.own;
  }

  /** What `make` gave when this call first asked for `key`. Nothing of it outlives the call. */
  once<Value>(key: readonly unknown[], make: () => Value): Value {
    const text = JSON.stringify(key);
    if (!this.made.has(text)) this.made.set(text, make());
    return this.made.get(text) as Value;
  }

  get spares(): Spares {
    return new Spares(join(this.root, "spares"));
  }

  newFolder(): string {
    return mkdtempSync(join(this.scratch, "run-"));
  }

  /** The entry's folder, which stays until this call ends, or null. */
  find(shelf: Shelf, key: string): string | null {
    writeFileSync(join(this.scratch, `uses-${key}`), "");
    const entry = join(this.root, shelf, key);
    try {
      utimesSync(entry, new Date(), new Date());
      return entry;
    } catch (error) {
      if (codeOf(error) === "ENOENT") return null;
      throw error;
    }
  }

  /** The folders of the entries whose keys start with `prefix`, the last used first. Only `find` keeps one from being evicted. */
  entries(shelf: Shelf, prefix = ""): string[] {
    const folder = join(this.root, shelf);
    const usedAt = (entry: string): number => statSync(entry, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    return entriesOf(folder)
      .flatMap(({ name }) => (name.startsWith(prefix) ? join(folder, name) : []))
      .sort((left, right) => usedAt(right) - usedAt(left));
  }

  /** Moves `draft` into the cache. When another process was first, its entry stands. */
  publish(shelf: Shelf, key: string, draft: string): string {
    const entry = join(this.root, shelf, key);
    mkdirSync(join(this.root, shelf), { recursive: true });
    const { stdout } = execaSync("du", ["-sk", "--", draft], { reject: false });
    writeFileSync(join(draft, SIZE_FILE), String(Number.parseInt(stdout, 10) || 0));
    try {
      renameSync(draft, entry);
    } catch (error) {
      if (!existsSync(entry)) throw error;
    }
    this.find(shelf, key);
    if (!this.root.startsWith(this.scratch)) this.evict(shelf);
    return entry;
  }

  /** Takes an entry out of the cache. It goes with this call's scratch space. */
  discard(entry: string): void {
    try {
      renameSync(entry, join(this.newFolder(), "discarded"));
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    }
  }

  private evict(shelf: Shelf): void {
    const runs = entriesOf(join(this.root, "runs")).map(({ name }) => join(this.root, "runs", name));
    let kilobytes = 0;
    for (const [index, entry] of this.entries(shelf).entries()) {
      kilobytes += Number(readIfPresent(join(entry, SIZE_FILE)));
      if (index === 0 || (index < MAX_ENTRIES[shelf] && kilobytes <= MAX_KILOBYTES)) continue;
      if (!runs.some((run) => existsSync(join(run, `uses-${basename(entry)}`)))) this.discard(entry);
    }
  }
}
