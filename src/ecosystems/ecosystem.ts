// All that OMS may know about one stack. Only `name` and `sources` are required; the rest adds to what works without it.
import type { Dialect } from "../syntax/outline/code.ts";
import type { Census, Test } from "./census.ts";
import type { ImportReader } from "./imports.ts";
import type { Texts } from "./manifest.ts";
import type { PathReader } from "./path-dependencies.ts";
import type { ProofRules } from "./proof.ts";
import type { Compare } from "./sealed-parts.ts";

type Env = Record<string, string>;

export interface Ecosystem {
  /** Goes before the names of its checks when a repository has several stacks. */
  name: string;
  /** Globs of its code. Like all globs here they match in any folder, or at the root alone if they start with "/". */
  sources: string[];
  /** How its files are parsed, by glob. A sealed file with no grammar is compared line by line. */
  syntax?: Record<string, Syntax>;
  /** Without it, no code in this language is taken to import anything. */
  imports?: ImportReader;
  paths?: PathRules;
  /** For each manifest, by glob, the reader of the dependencies that it names by path. */
  pathDependencies?: Record<string, PathReader>;
  /** The set-up and checks that a repository's files imply, or null when it does not use this stack. */
  detect?(files: Files): Detected | null;
  commands?: Commands;
  install?: Install;
  toolchain?: Toolchain;
  census?: CensusSource;
  seal?: SealRules;
  proof?: ProofRules;
}

export interface Syntax {
  /** A grammar of @vscode/tree-sitter-wasm. */
  grammar: string;
  dialect?: Dialect;
}

export interface PathRules {
  /** A folder with one of these is a project, which has tests of its own. They are manifests too. */
  projects?: string[];
  /** Other files that decide what is installed. */
  manifests?: string[];
  lockfiles?: string[];
  /** Files that decide how set-up runs. A change needs approval before it is tried, unless `seal.parts` frees it. */
  installConfiguration?: string[];
  /** Folders in which set-up puts third-party code. They are cached. */
  dependencyOutputs?: string[];
  /** Other leftovers of set-up, which no check needs. */
  incidentalOutputs?: string[];
  tests?: string[];
  /** Settings of test runners, linters and compilers. A change needs approval. */
  configuration?: string[];
  /** Files that would be loaded in place of a test runner. */
  runnerShadows?: string[];
  /** Code in other languages that this stack's tests build and run. */
  nativeSources?: string[];
}

/** The files of a checkout or of a commit, for detection. */
export interface Files {
  has(path: string): boolean;
  /** Empty for a file that is missing. */
  read(path: string): string;
  /** The first four levels, without dependency folders. */
  paths: readonly string[];
}

/** A commit's files. */
export interface FileTree {
  paths: readonly string[];
  texts(paths: Iterable<string>): Promise<Map<string, string>>;
}

export interface Detected {
  setup: string | null;
  checks: { name: string; run: string }[];
  /** Used only when no other stack has found a test check. */
  isFallback?: boolean;
  /** Other test commands, for when the usual one cannot be planned. */
  spareTests?: string[];
  /** Its checks do not reach a project of the same stack in a folder under it. */
  excludesNested?: boolean;
}

/** A script or a target that a command runs. */
export interface Called {
  name: string;
  text: string;
  /** Where it runs, from the command's own folder. */
  folder: string;
}

/** What a check's command line says about it. */
export interface Commands {
  /** Programs that run this stack's code. */
  programs?: string[];
  /** The first words of commands that build or lint, and run no test. */
  staticChecks?: string[];
  /** For each task runner, the paths of the files that hold its commands. */
  recipes?: Record<string, RegExp>;
  scripts?: Scripts;
  /** What a task runner with these words would run. Empty for any other command. */
  called?(words: readonly string[], files: Files): Called[];
  /** The separate program that provides a command's subcommand, or null. */
  programOf?(words: readonly string[]): string | null;
  /** A command from CI, with the options that a check needs. Any other stack's command stays as it is. */
  asCheck?(command: string): string;
  /** Starts a program that set-up has installed among the dependencies, and that is not on PATH. */
  launcher?: string;
  /** The name by which other projects import the project with this manifest. */
  projectName?(manifest: string): string | null;
}

/** Commands that a manifest defines by name. */
export interface Scripts {
  /** A command that runs `line` as a script would, with the dependencies' programs on its PATH. */
  asScript?(line: string): string;
  /** The manifest's file name. */
  manifest: string;
  read(manifest: string): Env;
  /** The manifest with these scripts replaced. Undefined removes one. */
  write(manifest: string, scripts: Record<string, string | undefined>): string;
  /** Programs that run a script whose name they are given. */
  runners: RegExp;
  /** The scripts that a runner with these arguments may run. */
  namedBy(words: readonly string[], known: readonly string[]): string[];
  /** The folders in whose manifests a runner with these words looks for scripts. Its own, if left out. */
  foldersOf?(words: readonly string[], files: Files): string[];
  /** The scripts that run during set-up. */
  onInstall: string[];
}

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

export interface Toolchain {
  /** A command that succeeds when the toolchain can start. Its program also keys the caches. */
  probe?: string;
  /** Files at the root that each hold one version of that program. */
  pins?: string[];
  /** Matches a check's output when the runner that it names is not installed. */
  missingRunner?: RegExp;
  /** The operator's variables that pass into every sandbox. */
  variables?: string[];
  /** As `variables`, and each names an installation that must be readable. */
  folderVariables?: string[];
  /** Version managers, by the name of their folder, with the variable that finds each under another HOME. */
  managers?: Env;
  /** Paths under HOME that are never readable. */
  secrets?: string[];
  /** What else it needs, given the folders above those on PATH, and the operator's variables. */
  locate?(roots: readonly string[], env: NodeJS.ProcessEnv): { env?: Env; readPaths?: string[] };
  /** Variables for set-up and checks. A PATH goes before the usual one. */
  checkEnv?(given: CheckPlace): Env | null;
  /** The same for a worker. `home` has a copy of what set-up put under HOME. */
  workerEnv?(given: { work: string; home: string }): Env | null;
}

export interface CheckPlace {
  work: string;
  home: string;
  tmp: string;
  /** The plan's set-up command. */
  setup: string;
  /** The dependency folders. */
  installed: readonly string[];
  network: boolean;
}

/** How the stack's runners say which tests ran. JUnit XML and TAP are read for every stack. */
export interface CensusSource {
  /** Variables that ask for a report in `reports`. `append` adds words to a variable's present value. */
  env?(given: CensusRequest): Env;
  /** These match the output of a runner that refused those variables. The check runs again with `refusal`. */
  retryOn?: readonly RegExp[];
  /** What each runner prints when it has run tests. It shows that tests ran which the census may have missed. */
  summaries?: Record<string, RegExp>;
  /** Its reports say which of those runners wrote them, so one that is missed shows even beside one that is counted. */
  namesReporters?: boolean;
  /** What a task runner prints when it replays a cached result and runs nothing. */
  replayed?: RegExp;
  /** Its runner names a file from the folder of the file's project, so one name may mean a file in each. */
  namesFilesByProject?: boolean;
  /** Null for another runner's output. */
  readOutput?(lines: readonly string[]): Census | null;
  /** Null for another runner's report. */
  readReport?(text: string): Test[] | null;
  /** A better reading of a JUnit test case from this stack's runner, or null. */
  readJunitCase?(given: { file: string; classname: string; name: string }): Omit<Test, "status"> | null;
  /** For a runner that counts tests without naming them: how many that would run `source` defines. */
  countTests?(source: string, except: ReadonlySet<string>): number;
}

export interface CensusRequest {
  work: string;
  reports: string;
  append(name: string, ...words: string[]): string;
  /** What a runner said when it refused the variables. Empty on the first run. */
  refusal: string;
}

export interface SealRules {
  /** Files of which only a part is sealed, by glob, each with the way to find changes to that part. */
  parts?: Record<string, Compare>;
  /** A line of source that every linter, formatter, type checker and test should refuse. New versions of those must. */
  fault?: string;
  /** Files that hold tests beside other things. */
  inlineTests?: InlineTests;
  /** A changed manifest without the tests that the change declares, for the sealed run. Null to leave it. */
  withoutNewTests?(path: string, before: string, after: string): string | null;
  /** Whether a file in which the runner reported tests is source, as one with doctests is. */
  isSourceWithTests?(text: string): boolean;
  /** Test files that their names do not give away. */
  findTestFiles?(tree: FileTree, changed: readonly string[]): Promise<string[]>;
  /** Configuration that names the set-up files of a runner, by glob, each with the part of it to search. */
  runnerSettings?: Record<string, (text: string) => string>;
  /** The workspaces that the manifests declare. */
  workspaces?(manifests: Texts): Workspace[];
  /** The files, perhaps without endings, that a configuration means by the name of one of the repository's packages. */
  resolvePackage?(name: string, manifests: Texts): { manifest: string; stems: string[] } | null;
}

export interface InlineTests {
  /** The text of the tests in a source file. */
  testsOf(source: string): Promise<string>;
  /** Where they stand. */
  rangesOf(source: string): Promise<{ start: number; end: number }[]>;
  /** `source` with the tests of `other` in place of its own. */
  withTests(source: string, other: string): Promise<string>;
}

export interface Workspace {
  /** The file that lists the members. */
  listedIn: string;
  /** The members' manifests. */
  members: string[];
}
