// A project is a folder with a manifest of its own. Its code is tested by its tests, or by a project that imports it.
import { posix } from "node:path";
import type { Ecosystem } from "../../ecosystems/ecosystem.ts";
import type { Texts } from "../../ecosystems/manifest.ts";
import { ecosystemsOf, isManifest, isProjectManifest, isTest } from "../../ecosystems/paths.ts";
import { collect } from "../../ecosystems/registry.ts";
import { ancestors } from "../../platform/files.ts";
import type { Tree } from "../../workspace/tree.ts";

export const ROOT = ".";
/** A bundler writes such a package.json into its output, only to tell Node how to load the files. */
const MODULE_TYPE_ONLY = /^\s*\{\s*"type":\s*"\w+"\s*\}\s*$/;

export class Projects {
  private readonly folders: Set<string>;
  private readonly names: { name: string; folder: string }[];

  private constructor(
    readonly tree: Tree,
    private readonly manifests: Texts,
  ) {
    // A manifest among the tests only lists what the tests need.
    const own = [...manifests].filter(
      ([path, text]) => isProjectManifest(path) && !isTest(path) && !MODULE_TYPE_ONLY.test(text),
    );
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

  /** The project whose name is `name`, or the start of it. */
  named(name: string): string | undefined {
    const path = this.pathOf(name);
    return path && this.of(path);
  }

  /** The path that `name` means if it starts with a project's name. The longest wins. */
  pathOf(name: string): string | undefined {
    const matches = this.names.filter((project) => `${name}/`.startsWith(`${project.name}/`));
    const [project] = matches.sort((left, right) => right.name.length - left.name.length);
    return project && posix.join(project.folder, name.slice(project.name.length));
  }

  membersOf(project: string): string[] {
    return collect(({ seal }) => seal?.workspaces?.(this.manifests))
      .filter(({ listedIn }) => posix.dirname(listedIn) === project)
      .flatMap(({ members }) => members.map(posix.dirname));
  }

  codeOf(project: string, language: Ecosystem): Promise<Map<string, string>> {
    return this.tree.texts(
      this.tree.paths.filter((path) => this.of(path) === project && ecosystemsOf(path).includes(language)),
    );
  }
}
