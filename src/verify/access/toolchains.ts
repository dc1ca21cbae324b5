import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import known from "../../../config/verify/toolchains.json" with { type: "json" };
import { collect, combine } from "../../ecosystems/registry.ts";
import { isInside } from "../../platform/files.ts";
import { entriesOf } from "../../platform/folders.ts";
import { SYSTEM_FOLDERS } from "../../sandbox/sandbox.ts";

const MAX_LINK_HOPS = 8;
const MANAGERS: Record<string, string> = { ...known.managers, ...combine(({ toolchain }) => toolchain?.managers) };
export const SECRETS = [...known.secrets, ...collect(({ toolchain }) => toolchain?.secrets)];
const FOLDER_VARIABLES = [
  ...known.folderVariables,
  ...Object.values(MANAGERS),
  ...collect(({ toolchain }) => toolchain?.folderVariables),
];

export interface Toolchains {
  readPaths: string[];
  env: Record<string, string>;
}

/**
 * What must be readable, and set, for the programs on PATH to work under another HOME. Of each installation only the
 * parts that hold programs and libraries are named, so a credentials file beside them is never exposed.
 */
export function toolchains(env: NodeJS.ProcessEnv = process.env, hidden: readonly string[] = []): Toolchains {
  const home = env.HOME || homedir();
  const path = [
    ...new Set(
      (env.PATH ?? "")
        .split(delimiter)
        .filter(isAbsolute)
        .map((folder) => resolve(folder)),
    ),
  ];
  // PATH may name another HOME's toolchains than the one in force.
  const homes = [
    ...new Set([home, ...path.flatMap((folder) => folder.match(/^\/root|^\/(?:home|Users)\/[^/]+/) ?? [])]),
  ];
  const forbidden = [...hidden, ...homes.flatMap((folder) => SECRETS.map((name) => join(folder, name)))].flatMap(
    bothNames,
  );
  const broad = [
    ...homes,
    ...homes.flatMap((folder) => [join(folder, ".local/share"), join(folder, ".config")]),
    tmpdir(),
    "/tmp",
    "/var",
    "/run",
  ].flatMap(bothNames);
  const allowed = (folder: string): boolean =>
    bothNames(folder).every(
      (name) =>
        !broad.some((wide) => isInside(wide, name)) &&
        !forbidden.some((secret) => isInside(secret, name) || isInside(name, secret)),
    );

  const found = new Set<string>();
  const add = (folder: string): boolean => {
    if (found.has(folder) || !existsSync(folder) || !allowed(folder)) return false;
    found.add(folder);
    return true;
  };
  const installations: string[] = [];
  const addInstallation = (root: string): void => {
    // A `lib` or `tools` beside someone's own `bin` is no part of a toolchain.
    if (broad.includes(root) || (existsSync(join(root, ".git")) && !Object.hasOwn(MANAGERS, basename(root)))) return;
    for (const name of known.besideBin) add(join(root, name));
    installations.push(root);
  };
  const scanned = new Set<string>();
  const addPrograms = (folder: string, hops: number): void => {
    if (scanned.has(folder) || hops > MAX_LINK_HOPS || !existsSync(folder) || !allowed(folder)) return;
    scanned.add(folder);
    // A program finds its libraries from where it really is, and a script may name it through the link.
    addPrograms(realpathSync(folder), hops + 1);
    if (isSystem(folder) && folder !== "/usr/local/bin") return;
    add(folder);
    if (/^(s?bin|shims|condabin)$/.test(basename(folder))) addInstallation(dirname(folder));
    for (const entry of entriesOf(folder).filter((item) => item.isSymbolicLink())) {
      const target = resolve(folder, readlinkSync(join(folder, entry.name)));
      const modules = target.match(/^.*?\/node_modules(?=\/)/)?.[0];
      if (modules) add(modules);
      else if (basename(dirname(target)) === "bin") addPrograms(dirname(target), hops + 1);
      else add(target);
    }
  };
  for (const folder of path) addPrograms(folder, 0);

  const named = path.filter((folder) =>
    isSystem(folder) ? allowed(folder) || SYSTEM_FOLDERS.includes(folder) : found.has(folder),
  );
  const realOf = (folder: string): string => bothNames(folder).at(-1) ?? folder;
  const usable = [...new Set(named.map((folder) => (bothNames(folder).every(isSystem) ? folder : realOf(folder))))];
  const roots = [...usable, ...named].map(dirname);
  const variables: Record<string, string> = { PATH: usable.join(delimiter) };
  // Version managers find their files through HOME unless a variable says where they are.
  for (const [folder, name] of Object.entries(MANAGERS)) {
    const root = roots.find((other) => basename(other) === folder);
    if (root) variables[name] = realOf(root);
  }
  for (const name of [...FOLDER_VARIABLES, ...collect(({ toolchain }) => toolchain?.variables)])
    if (env[name]) variables[name] = env[name];
  for (const name of FOLDER_VARIABLES) if (variables[name]) addInstallation(variables[name]);
  for (const located of collect(({ toolchain }) => toolchain?.locate?.([...roots, ...installations], env))) {
    Object.assign(variables, located.env);
    for (const folder of located.readPaths ?? []) add(folder);
  }
  for (const folder of [...found]) add(realOf(folder));

  const outside = [...found].filter((folder) => !isSystem(folder) || homes.some((parent) => isInside(folder, parent)));
  const readPaths = outside.filter((folder) => !outside.some((other) => other !== folder && isInside(folder, other)));
  return { readPaths: readPaths.sort(), env: variables };
}

/** The ecosystems' variables as one set, with the folders that they put on PATH before `path`. */
export function withVariables(path: string, sets: readonly Record<string, string>[]): Record<string, string> {
  return Object.assign({}, ...sets, { PATH: [...sets.flatMap((set) => set.PATH ?? []), path].join(delimiter) });
}

function isSystem(path: string): boolean {
  return SYSTEM_FOLDERS.some((folder) => isInside(path, folder));
}

function bothNames(path: string): string[] {
  return existsSync(path) ? [resolve(path), realpathSync(path)] : [resolve(path)];
}
