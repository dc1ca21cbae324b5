import { posix } from "node:path";
import picomatch from "picomatch";
import type { Files, Workspace } from "../ecosystem.ts";
import { at, jsonTable, named, strings, type Table, type Texts, table, within, yamlTable } from "../manifest.ts";

/** The manifests of the members of the workspace at the root of `files`. */
export function workspaceManifests(files: Pick<Files, "read" | "paths">): string[] {
  const { workspaces } = jsonTable(files.read("package.json"));
  const { packages } = yamlTable(files.read("pnpm-workspace.yaml"));
  const globs = [workspaces, at(workspaces, "packages"), packages]
    .flatMap(strings)
    .map((glob) => glob.replace(/\/$/, ""));
  const ignore = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const isMember = picomatch(
    globs.filter((glob) => glob && !glob.startsWith("!")),
    { ignore: ignore.filter(Boolean) },
  );
  return files.paths.filter((path) => path.endsWith("/package.json") && isMember(posix.dirname(path)));
}

const ACROSS_MEMBERS = /^(-r|--recursive|-ws?|-F|--(workspaces?|filter)(=.*)?|workspaces?|turbo|nx|lerna)$/;

/** The members whose scripts a command runs: those that it names, or else all. The root, if it is not about members. */
export function scriptFolders(words: readonly string[], files: Files): string[] {
  const members = words.some((word) => ACROSS_MEMBERS.test(word)) ? workspaceManifests(files) : [];
  const values = words.map((word) => word.replace(/^--\w+=/, "").replace(/^\.\//, ""));
  const chosen = members.filter((path) =>
    [posix.dirname(path), jsonTable(files.read(path)).name].some((name) => values.includes(String(name))),
  );
  return members.length > 0 ? (chosen.length > 0 ? chosen : members).map(posix.dirname) : ["."];
}

export function workspaces(manifests: Texts): Workspace[] {
  return named(manifests, "package.json").map(([manifest]) => {
    const root = posix.dirname(manifest);
    const inside = within(manifests, root);
    const members = workspaceManifests({ paths: [...inside.keys()], read: (path) => inside.get(path) ?? "" });
    return {
      listedIn: inside.has("pnpm-workspace.yaml") ? posix.join(root, "pnpm-workspace.yaml") : manifest,
      members: members.map((path) => posix.join(root, path)),
    };
  });
}

export function resolvePackage(given: string, manifests: Texts): { manifest: string; stems: string[] } | null {
  // ESLint lets `extends` leave out "eslint-config".
  const [, scope = "", rest = ""] = given.match(/^(?:(@[^/]+)\/?)?(.*)/) ?? [];
  for (const name of [given, posix.join(scope, rest ? `eslint-config-${rest}` : "eslint-config")]) {
    for (const [manifest, text] of named(manifests, "package.json")) {
      const json = text.includes(`"${name.split("/")[0]}`) ? jsonTable(text) : {};
      if (typeof json.name === "string" && `${name}/`.startsWith(`${json.name}/`))
        return { manifest, stems: entriesOf(json, name).map((target) => posix.join(posix.dirname(manifest), target)) };
    }
  }
  return null;
}

/** The paths that `name` may mean in its package, under any condition of `exports`. */
function entriesOf(json: Table, name: string): string[] {
  const subpath = `.${name.slice(String(json.name).length)}`;
  const hasSubpaths = Object.keys(table(json.exports)).some((key) => key.startsWith("."));
  const exported = Object.entries(hasSubpaths ? table(json.exports) : { ".": json.exports }).flatMap(([key, value]) => {
    const [start = "", end] = key.split("*");
    if (end === undefined) return key === subpath ? leavesOf(value) : [];
    if (!subpath.startsWith(start) || !subpath.endsWith(end)) return [];
    return leavesOf(value).map((target) =>
      target.replaceAll("*", subpath.slice(start.length, subpath.length - end.length)),
    );
  });
  const declared = subpath === "." ? strings([json.main, json.tsconfig]) : [];
  return [...exported, ...declared, subpath];
}

function leavesOf(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(leavesOf) : [];
}
