// A project is a folder with a manifest of its own. Its code is tested by its tests, or by a project that imports it.
import { posix } from "node:path";
import type { Ecosystem } from "../../ecosystems/ecosystem.ts";
import type { Texts } from "../../ecosystems/manifest.ts";
import { ecosystemsOf, isManifest, isProjectManifest, isTest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { ancestors } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";
import { type Imports, importsOf, stemOf } from "../imports.ts";

export const ROOT = ".";

export class Projects {
  private readonly folders: Set<string>;
  private readonly names: { name: string; folder: string }[];

  private constructor(
    readonly tree: Tree,
    private readonly manifests: Texts,
  ) {
    // A manifest among the tests only lists what the tests need.
    const own = [...manifests].filter(([path]) => isProjectManifest(path) && !isTest(path));
    this.folders = new Set(own.map(([path]) => posix.dirname(path)));
    this.names = own.flatMap(([path, text]) =>
      collect(({ commands }) => commands?.projectName?.(text)).map((name) => ({ name, folder: posix.dirname(path) })),
    );
  }

  static async in(tree: Tree): Promise<Projects> {
    return new Projects(tree, await tree.texts(tree.paths.filter(isManifest)));
  }

  /** The project that holds a file or folder. */
  of(path: string): string {
    return [...ancestors(path), path].findLast((folder) => this.folders.has(folder)) ?? ROOT;
  }

  /** The project whose name is `name`, or the start of it. The longest wins. */
  named(name: string): string | undefined {
    const matches = this.names.filter((project) => `${name}/`.startsWith(`${project.name}/`));
    return matches.sort((left, right) => right.name.length - left.name.length)[0]?.folder;
  }

  membersOf(project: string): string[] {
    return collect(({ seal }) => seal?.workspaces?.(this.manifests))
      .filter(({ listedIn }) => posix.dirname(listedIn) === project)
      .flatMap(({ members }) => members.map(posix.dirname));
  }

  codeOf(project: string, language: Ecosystem): Promise<Map<string, string>> {
    return this.tree.texts(this.pathsIn(language).filter((path) => this.of(path) === project));
  }

  /** `projects` and all that their code in this language imports, at any depth. */
  async withImports(projects: Iterable<string>, language: Ecosystem): Promise<Set<string>> {
    const owners = new Map<string, Set<string>>();
    for (const path of this.pathsIn(language)) {
      const parts = stemOf(path).split("/");
      for (const module of parts.map((_, index) => parts.slice(index).join("/")))
        owners.set(module, (owners.get(module) ?? new Set<string>()).add(this.of(path)));
    }
    const targetsOf = ({ paths, modules, names }: Imports, from: string): string[] => [
      ...paths.map((path) => this.of(path)),
      ...modules.flatMap((module) => (owners.get(module)?.has(from) ? [] : [...(owners.get(module) ?? [])])),
      ...[...new Set(names)].flatMap((name) => this.named(name) ?? []),
    ];
    // The set grows while it is read.
    const reached = new Set(projects);
    for (const project of reached)
      for (const [path, text] of await this.codeOf(project, language))
        for (const target of targetsOf(importsOf(path, text), project)) reached.add(target);
    return reached;
  }

  private pathsIn(language: Ecosystem): string[] {
    return this.tree.paths.filter((path) => ecosystemsOf(path).includes(language));
  }
}
