// All that OMS may know about one stack. Only `name` and `sources` are required; the rest adds to what works without it.
import type { Env } from "../platform/programs.ts";
import type { Dialect } from "../syntax/outline/code.ts";
import type { Census, Test } from "./census.ts";
import type { ImportReader } from "./imports.ts";
import type { Install } from "./install.ts";
import type { Texts } from "./manifest.ts";
import type { PathReader } from "./path-dependencies.ts";
import type { ProofRules } from "./proof.ts";
import type { Compare } from "./sealed-parts.ts";
import type { Toolchain } from "./toolchain.ts";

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

/** How the stack's runners say which tests ran. JUnit XML and TAP are read for every stack. */
export interface CensusSource {
  /** Variables that ask for a report in `reports`. `append` adds words to a variable's present value. */
  env?(given: CensusRequest): Env;
  /** These match the output of a runner that refused those variables. The check runs again with `refusal`. */
  retryOn?: readonly RegExp[];
  /**
   * These show that tests ran which the census may have missed: what each runner prints when it has run some and, for
   * one that can be told to print nothing, the commands that start it.
   */
  runners?: Record<string, { summary: RegExp; commands?: string }>;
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
