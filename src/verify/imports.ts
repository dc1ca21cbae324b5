// Which of a repository's files a file refers to. It reads names in any language, and so errs towards finding too many.
import { posix } from "node:path";

const QUOTED = /["'`]([\w@.~#][^\s"'`]{0,300})["'`]/g;
const STATEMENT =
  /^[ \t]*(?:pub )?(?:from[ \t]+([\w.]+)[ \t]+)?(?:import|use|using|mod|alias)[ \t]+\(?([\w.:\\, ]{1,300})/gm;
const QUALIFIER = /\b(\w{1,100})::/g;
const ENDING = /(\/(index|mod|__init__))?\.\w+$/;

export interface Imports {
  /** Paths from the root, perhaps without their endings. */
  paths: string[];
  /** Modules named by a statement such as `import a.b`, written "a/b". They may be in any folder. */
  modules: string[];
  /** Other names, which may be those of packages. */
  names: string[];
}

export function importsOf(path: string, text: string): Imports {
  const quoted = [...text.matchAll(QUOTED)].map(([, name = ""]) => name);
  const modules = [...text.matchAll(STATEMENT)]
    .flatMap(([, parent, list = ""]) => {
      const items = list.split(",").map((item) => item.trim().split(" ")[0] ?? "");
      return parent ? [parent, ...items.map((item) => `${parent}.${item}`)] : items;
    })
    .map((name) =>
      name
        .split(/[.:\\]+/)
        .filter(Boolean)
        .join("/"),
    )
    .filter(Boolean);
  // "@/" and "~/" are the usual aliases of a source folder.
  const aliased = quoted.flatMap((name) => name.match(/^[@~#]\/(.+)/)?.[1] ?? []);
  return {
    paths: quoted.filter((name) => /^\.\.?(\/|$)/.test(name)).map((name) => posix.join(posix.dirname(path), name)),
    modules: [...modules, ...aliased],
    names: [...quoted, ...modules, ...[...text.matchAll(QUALIFIER)].map(([, name = ""]) => name)],
  };
}

/** The name by which a file is imported. */
export function stemOf(path: string): string {
  return path.replace(ENDING, "");
}

export function refersTo({ paths, modules }: Imports, target: string): boolean {
  const stem = stemOf(target);
  return (
    // TypeScript imports `a.ts` as `a.js`.
    paths.some((path) => path === stem || stemOf(path) === stem) ||
    modules.some((name) => `/${stem}`.endsWith(`/${name}`))
  );
}
