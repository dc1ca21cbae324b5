// How a stack's dependencies are installed, cached and upgraded.
import type { Env } from "../platform/programs.ts";
import type { Texts } from "./manifest.ts";

export interface Install {
  installers: Installer[];
  /** Given one command of a check: a command for set-up that fetches what it will need and runs no test, or null. */
  prefetch?(check: string): string | null;
  precompile?: Precompile;
  /** Matches the output of a set-up that could not reach its registry. */
  outage?: RegExp;
  /** Names of the operator's variables that choose a registry or log in to it. */
  registryVariables?: RegExp;
  registryFiles?: RegistryFile[];
  /** Committed files that choose registries. They may name the operator's variables as `${NAME}`. */
  interpolatedFiles?: string[];
  /** Variables for set-up. Download caches belong in `tmp`, since whatever is in HOME is kept. */
  env?(given: { tmp: string; command: string; manifests: Texts }): Env;
  /** Files that set-up finds in `tmp`, by name. */
  files?(manifests: Texts, work: string): Env;
  /** Whether the installer needs a new file to exist before it can read the manifests. `fresh` are those in new folders. */
  needsNewFile?(path: string, manifests: Texts, fresh: Texts): boolean;
  /** Whether set-up copied the project's own code into these dependency folders. */
  holdsProject?(given: { folders: readonly string[]; command: string; manifests: Texts }): boolean;
  /** Makes a dependency folder, which was made in a checkout seen as `madeAt`, work in any other. */
  relocate?(work: string, path: string, madeAt: string): void;
  /** The programs in a dependency folder, each with the package that provides it. */
  programsIn?(folder: string): Map<string, string>;
}

/** How third-party code is compiled once, offline, after set-up. Nothing that is kept may stand in for a tree's own code. */
export interface Precompile {
  /** Given one command of a check: a command that compiles what it will need and runs no test, or null. */
  command(check: string, manifests: Texts): string | null;
  /** The check to compile for when none of the plan's names this tool. Null where the stack is not in use. */
  usualCheck(manifests: Texts): string | null;
  /** The name of the folders in the checkout that hold the result. Whatever is in HOME is kept too. */
  output?: string;
}

/** One package manager's install command. */
export interface Installer {
  /** Matches the command inside a `setup`. */
  command: RegExp;
  /** False when there is nothing to install. */
  needed?(manifests: Texts): boolean;
  /** Downloads packages and runs none of their code, so it alone may have the registry's token. Not every tool can. */
  download?(manifests: Texts): string;
  /** Whether nothing in the manifests can make `download` run code, or send a token beyond the operator's `hosts`. */
  hasInertDownload?(manifests: Texts, hosts: readonly string[]): boolean;
  /** Brings the lockfile in line with the manifests, and runs no package's code. */
  relock?(manifests: Texts): string | null;
  upgrades?(manifests: Texts): Upgrades;
  /** Its manifests name one version of each package, so it needs no lockfile to install the same again. */
  namesExactVersions?: boolean;
  /** Where neither `relock` nor an update of all packages gives one. Null when it cannot tell. */
  resolution?(given: { manifests: Texts; command: string; mayRunCode: boolean }): Resolution | null;
  /** A lockfile that `relock` may create. */
  lockfile?: string;
  /** Runs after the install. It may fail. */
  finish?: string;
  /** The commands by which the install runs the project's own code. They are run again, offline, in each checkout. */
  rebuild?(manifests: Texts, command: string): string[];
  /** The check to `prefetch` for when none of the plan's names this tool. */
  usualCheck?(manifests: Texts): string;
  cache?: DownloadCache;
  /** The name of the folders that it installs into, if they still work when copied to another checkout. */
  portableFolder?: string;
}

/** A command that writes, to one of `files`, which versions an install would choose now. */
export interface Resolution {
  command: string;
  files: string[];
}

/** The commands that ask a registry about newer versions. Like `relock`, they have the network and run no package's code. */
export interface Upgrades {
  /** They run in the nearest folder that has one of these. */
  lockfiles: string[];
  outdated?: string;
  vulnerable?: string;
  /** Moves these packages, or with none all of them, to the newest versions that the manifests allow. Names are quoted. */
  update(names: readonly string[]): string;
}

/** A package manager's cache, from which set-up can install when it cannot reach its registry. */
export interface DownloadCache {
  /** By the operator's own settings, never a repository's. */
  operatorsFolder(): string;
  /** Where set-up has its own, under `tmp`. */
  setupFolder: string;
  /** The file in which the package manager lists what it has installed in a project. */
  installRecord: string;
  installed(record: string): Download[];
  locked(manifests: Texts): Download[];
  /** The manifests that have to be rewritten for an install from the cache, by name. */
  offlineManifests(manifests: Texts): Env;
}

export interface Download {
  /** Tells the package, its version and its hash from any other. */
  id: string;
  /** In hexadecimal. */
  sha512: string;
  /** Inside the cache. */
  path: string;
}

/** A settings file under HOME that set-up gets a copy of. */
export interface RegistryFile {
  path: string;
  /** The lines to copy. All, if left out. */
  lines?: RegExp;
  /** Where the operator's are, when that is not only `own`, the same path under their HOME. */
  sources?(own: string): string[];
  /** The operator may keep an untracked file of this name at the root of their checkout. */
  isAlsoInProject?: boolean;
  /** It stays for the checks, without credentials. */
  isKept?: boolean;
  /** The part of the file that set-up needs. */
  select?(text: string): string;
  /** It is not made of `name=value` lines, so `select` must remove its credentials. Not even a download gets those. */
  isOpaque?: boolean;
}
