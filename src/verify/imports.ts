// Which of a repository's files a file imports. Each ecosystem reads its own syntax, and this looks the names up.
import { posix } from "node:path";
import type { Ecosystem } from "../ecosystems/ecosystem.ts";
import { ANY_SOURCE_FOLDER, type Import, type ImportReader } from "../ecosystems/imports.ts";
import { ecosystemsOf } from "../ecosystems/paths.ts";
import { collect } from "../ecosystems/registry.ts";
import { isInside } from "../platform/files.ts";
import type { Tree } from "../workspace/tree.ts";
import { Projects } from "./coverage/projects.ts";

const SOURCE_FOLDER = /(^|\/)(src|lib|app|include|java|kotlin|scala|groovy)$/;

export interface Resolved extends Import {
  /** Every file that it may mean. Empty for a third party's package, and for a name that is computed. */
  files: string[];
  /** Whether it can mean nothing but these. Only then may it unseal a file. */
  isCertain: boolean;
}

/** A file, and the path by which it is imported. */
interface Module {
  stem: string;
  path: string;
}

interface Alias {
  /** Where its settings are. */
  folder: string;
  name: string;
  place: string;
}

function placesBy({ folder, name, place }: Alias, imported: string | null): string[] {
  const [start = "", end] = name.split("*");
  const fits = end === undefined ? imported === name : imported?.startsWith(start) && imported.endsWith(end);
  if (!imported || imported.startsWith(".") || !fits) return [];
  const rest = imported.slice(start.length, imported.length - (end?.length ?? 0));
  const path = posix.join(folder, place.split("*").join(rest));
  return [path, path.replace(/\.\w+$/, "")];
}

export const readerOf = (path: string): ImportReader | undefined =>
  ecosystemsOf(path).find(({ imports }) => imports)?.imports;

/** The files that a path in a setting may mean, in any language. It may leave the ending out, or say `.js` for `.ts`. */
export function filesMeantBy(path: string, tree: Tree): string[] {
  const endings = ["", ...collect(({ imports }) => imports?.endings)];
  const stems = [path, path.replace(/\.[cm]?js$/, "")];
  return stems
    .flatMap((stem) => endings.map((end) => posix.normalize(stem + end)))
    .filter((one) => tree.files.has(one));
}

export class Imports {
  private readonly indexes = new Map<ImportReader, Map<string, Module[]>>();
  private readonly aliases = new Map<ImportReader, Alias[]>();
  private readonly known = new Map<string, Resolved[]>();

  constructor(private readonly projects: Projects) {}

  static async in(tree: Tree): Promise<Imports> {
    return new Imports(await Projects.in(tree));
  }

  /** A file that cannot be parsed counts as having one computed import. */
  async of(path: string, text: string): Promise<Resolved[]> {
    const [reader, known] = [readerOf(path), this.known.get(path)];
    if (!reader || known) return known ?? [];
    const read = (await reader.read(path, text)) ?? [{ name: null, places: [] }];
    const aliases = (await this.aliasesOf(reader)).filter(({ folder }) => folder === "." || isInside(path, folder));
    const resolved = read.map((one) =>
      this.resolve(
        { ...one, places: [...aliases.flatMap((alias) => placesBy(alias, one.name)), ...one.places] },
        path,
        reader,
      ),
    );
    this.known.set(path, resolved);
    return resolved;
  }

  /** The files that any of these may import. */
  async filesOf(texts: Iterable<[path: string, text: string]>): Promise<string[]> {
    const found: string[] = [];
    for (const [path, text] of texts) found.push(...(await this.of(path, text)).flatMap(({ files }) => files));
    return found;
  }

  /** Whether code in this language leads from one of the projects `starts` to the project `goal`. */
  async leadsTo(goal: string, starts: readonly string[], language: Ecosystem): Promise<boolean> {
    const { projects } = this;
    // The set grows while it is read.
    const reached = new Set(starts);
    for (const project of reached.has(goal) ? [] : reached) {
      // Parsing is slow, so the files that mention the goal come first.
      const rank = ([, text]: [string, string]): number => Number(!text.includes(posix.basename(goal)));
      for (const [path, text] of [...(await projects.codeOf(project, language))].sort((a, b) => rank(a) - rank(b))) {
        for (const { name, files } of await this.of(path, text)) {
          // A package's entry point, or the file that a path names, may be built and not tracked.
          const owners = new Set(files.length > 0 ? files.map((file) => projects.of(file)) : this.ownerOf(name, path));
          if (owners.size === 1) reached.add([...owners].join());
        }
        if (reached.has(goal)) return true;
      }
    }
    return reached.has(goal);
  }

  /** Those of the deepest folder come first. */
  private async aliasesOf(reader: ImportReader): Promise<Alias[]> {
    const { tree } = this.projects;
    const known = this.aliases.get(reader);
    if (known || !reader.aliases) return known ?? [];
    const { files, read } = reader.aliases;
    const aliases = [...(await tree.texts(tree.paths.filter((path) => files.test(path))))]
      .flatMap(([path, text]) => read(text).map(([name, place]) => ({ folder: posix.dirname(path), name, place })))
      .sort((left, right) => right.folder.length - left.folder.length);
    this.aliases.set(reader, aliases);
    return aliases;
  }

  private ownerOf(name: string | null, from: string): string[] {
    const path = name?.startsWith("../") ? posix.join(posix.dirname(from), name) : this.projects.pathOf(name ?? "");
    return path ? [this.projects.of(path)] : [];
  }

  private resolve(one: Import, from: string, reader: ImportReader): Resolved {
    for (const place of [...one.places, this.projects.pathOf(one.name ?? "") ?? []].flat()) {
      const modules = this.modulesAt(place.replace(/\/$/, ""), from, reader);
      const [stem, ...others] = new Set(modules.map((module) => module.stem));
      if (stem === undefined) continue;
      // A bare name, such as "test", may be the standard library's unless the file is right beside the importer.
      const isBare = posix.dirname(place) === "**" && posix.dirname(stem) !== posix.dirname(from);
      return { ...one, files: modules.map(({ path }) => path), isCertain: others.length === 0 && !isBare };
    }
    return { ...one, files: [], isCertain: false };
  }

  private modulesAt(place: string, from: string, reader: ImportReader): Module[] {
    const alike = this.indexOf(reader).get(posix.basename(place)) ?? [];
    if (!place.startsWith(ANY_SOURCE_FOLDER)) return alike.filter(({ stem }) => stem === place);
    const ending = `/${place.slice(ANY_SOURCE_FOLDER.length)}`;
    const found = alike.filter(({ stem }) => {
      const root = stem.slice(0, -ending.length) || ".";
      const isRoot = SOURCE_FOLDER.test(root) || this.projects.of(root) === root || isInside(from, root);
      return `/${stem}`.endsWith(ending) && isRoot;
    });
    const own = found.filter(({ path }) => this.projects.of(path) === this.projects.of(from));
    return own.length > 0 ? own : found;
  }

  /** The modules of the tree, by the last part of their stem. */
  private indexOf(reader: ImportReader): Map<string, Module[]> {
    const known = this.indexes.get(reader);
    if (known) return known;
    const index = new Map<string, Module[]>();
    for (const path of this.projects.tree.paths) {
      for (const ending of ["", ...reader.endings]) {
        if (!`/${path}`.endsWith(ending.replace("/*", ""))) continue;
        const stem = ending.startsWith("/*") ? posix.dirname(path) : path.slice(0, -ending.length || undefined) || ".";
        const name = posix.basename(stem);
        index.get(name)?.push({ stem, path }) ?? index.set(name, [{ stem, path }]);
      }
    }
    this.indexes.set(reader, index);
    return index;
  }
}
