import { sha256 } from "../platform/digest.ts";
import { must } from "../platform/errors.ts";
import { ancestors } from "../platform/files.ts";
import type { Git } from "./git.ts";

export const SUBMODULE_MODE = "160000";
export const LINK_MODE = "120000";
export const EXECUTABLE_MODE = "100755";

export interface TreeEntry {
  mode: string;
  /** The object id, or a digest of `content`. */
  id: string;
  /** The path as Git stores it, which need not be UTF-8. */
  rawPath: Buffer;
  /** Set for a file that was composed here and is in no repository. */
  content?: string;
}

/** Replacements by path. Null removes the file. */
export type Edits = ReadonlyMap<string, TreeEntry | null>;

/** The files of the trees that were read last, by id. A job asks for its base and its candidate again and again. */
const listings = new Map<string, ReadonlyMap<string, TreeEntry>>();
const MAX_LISTINGS = 2;

async function list(git: Git, treeId: string): Promise<Map<string, TreeEntry>> {
  const listing = await git.bytes(["ls-tree", "-r", "-z", "--full-tree", treeId]);
  const files = new Map<string, TreeEntry>();
  for (const line of listing.toString("latin1").split("\0").filter(Boolean)) {
    const tab = line.indexOf("\t");
    const [mode = "", , id = ""] = line.slice(0, tab).split(" ");
    const rawPath = Buffer.from(line.slice(tab + 1), "latin1");
    files.set(rawPath.toString(), { mode, id, rawPath });
  }
  return files;
}

/** The files of a commit, with edits that are never written to its repository. */
export class Tree {
  private knownDigest: string | undefined;
  private knownPaths: readonly string[] | undefined;

  private constructor(
    readonly git: Git,
    readonly commit: string,
    /** The id of the commit's own tree, before any edit. */
    readonly id: string,
    readonly files: ReadonlyMap<string, TreeEntry>,
    readonly edited: boolean,
    private readonly blobs: Map<string, string>,
  ) {}

  /** Trees that are compared share most of their files. With `beside`, a file that either has read is not read again. */
  static async read(git: Git, revision: string, beside?: Tree): Promise<Tree> {
    const ids = await git.text(["rev-parse", `${revision}^{commit}`, `${revision}^{tree}`]);
    const [commit = "", id = ""] = ids.split("\n");
    const files = listings.get(id) ?? (await list(git, id));
    listings.delete(id);
    listings.set(id, files);
    for (const old of [...listings.keys()].slice(0, -MAX_LISTINGS)) listings.delete(old);
    return new Tree(git, commit, id, files, false, beside?.blobs ?? new Map());
  }

  get paths(): readonly string[] {
    this.knownPaths ??= [...this.files.keys()];
    return this.knownPaths;
  }

  /** The same for two trees that hold the same files, however each came by them. */
  get digest(): string {
    this.knownDigest ??= sha256(
      [...this.files]
        // Names that are not UTF-8 may share an entry here, so such a tree is known by its own id too.
        .map(([path, { mode, id }]) => `${path}\0${mode} ${id} ${path.includes("\ufffd") ? this.id : ""}`)
        .sort()
        .join("\0"),
    );
    return this.knownDigest;
  }

  with(edits: Edits): Tree {
    const real = [...edits].filter(([path, entry]) => !sameEntry(entry, this.files.get(path)));
    if (real.length === 0) return this;
    // An edit also displaces a file where it needs a folder, and a folder where it is a file.
    const added = new Set(real.filter(([, entry]) => entry).map(([path]) => path));
    const folders = new Set([...added].flatMap(ancestors));
    const files = new Map(
      [...this.files].filter(([path]) => !folders.has(path) && !ancestors(path).some((folder) => added.has(folder))),
    );
    for (const [path, entry] of real) {
      if (entry) files.set(path, entry);
      else files.delete(path);
    }
    return new Tree(this.git, this.commit, this.id, files, true, this.blobs);
  }

  /** The paths whose content or mode differs between the two trees. */
  differences(other: Tree): string[] {
    const changed = this.paths.filter((path) => !sameEntry(this.files.get(path), other.files.get(path)));
    return [...changed, ...other.paths.filter((path) => !this.files.has(path))].sort();
  }

  /** The text of those of `paths` that are files here. */
  async texts(paths: Iterable<string>): Promise<Map<string, string>> {
    const entries = [...paths].flatMap((path) => {
      const entry = this.files.get(path);
      return entry && entry.mode !== SUBMODULE_MODE ? [{ path, ...entry }] : [];
    });
    await this.load(entries.filter(({ id, content }) => content === undefined && !this.blobs.has(id)));
    return new Map(entries.map(({ path, id, content }) => [path, content ?? must(this.blobs.get(id), "blob")]));
  }

  private async load(entries: readonly TreeEntry[]): Promise<void> {
    const objects = await this.git.objects(entries.map(({ id }) => id));
    // For one that is missing, Git's own error says more than ours could.
    for (const { id } of entries)
      this.blobs.set(id, (objects.get(id) ?? (await this.git.bytes(["cat-file", "blob", id]))).toString());
  }
}

function sameEntry(left: TreeEntry | null | undefined, right: TreeEntry | null | undefined): boolean {
  return left?.id === right?.id && left?.mode === right?.mode;
}

export function composedEntry(path: string, content: string, mode = "100644"): TreeEntry {
  return { mode, id: sha256(content), rawPath: Buffer.from(path), content };
}
