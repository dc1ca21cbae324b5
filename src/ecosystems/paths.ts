// What kind of file a path is, by the rules of every ecosystem and those that they share.
import shared from "../../config/verify/paths.json" with { type: "json" };
import { anywhere, type Matcher } from "../platform/glob.ts";
import type { Ecosystem, InlineTests, PathRules, Syntax } from "./ecosystem.ts";
import { collect, combine, ecosystems } from "./registry.ts";

function matching(...kinds: (keyof PathRules)[]): Matcher {
  const all: PathRules[] = [shared, ...collect(({ paths }) => paths)];
  return anywhere(all.flatMap((rules) => kinds.flatMap((kind) => rules[kind] ?? [])));
}

export const isLockfile = matching("lockfiles");
export const isInstallConfiguration = matching("installConfiguration");
export const isDependencyOutput = matching("dependencyOutputs", "lockfiles");
export const isIncidentalOutput = matching("incidentalOutputs");
export const isConfiguration = matching("configuration");
export const isRunnerShadow = matching("runnerShadows");
export const isFixture = anywhere(shared.fixtures);
export const isIgnoreRule = anywhere(shared.ignoreRules);
export const isCode = anywhere(collect(({ sources }) => sources));

const looksLikeTest = matching("tests");
const isProse = anywhere(shared.notTests);
export const isTest: Matcher = (path) => looksLikeTest(path) && !isProse(path);

const looksLikeManifest = matching("projects", "manifests", "lockfiles", "installConfiguration");
export const isManifest: Matcher = (path) => looksLikeManifest(path) && !isFixture(path);

const looksLikeDocumentation = anywhere(shared.documentation);
export const isDocumentation: Matcher = (path) =>
  looksLikeDocumentation(path) && ![isCode, isManifest, isTest].some((matches) => matches(path));

const looksLikeProject = matching("projects");
export const isProjectManifest: Matcher = (path) => looksLikeProject(path) && !isFixture(path);

const languages = ecosystems.map((ecosystem) => ({ ecosystem, has: anywhere(ecosystem.sources) }));

/** The ecosystems whose code a file is. */
export function ecosystemsOf(path: string): Ecosystem[] {
  return languages.filter(({ has }) => has(path)).map(({ ecosystem }) => ecosystem);
}

/** For a language whose source files may hold their own tests, as Rust's do. */
export function inlineTestsOf(path: string): InlineTests | undefined {
  return ecosystemsOf(path).find(({ seal }) => seal?.inlineTests)?.seal?.inlineTests;
}

export const pathDependenciesOf = byGlob(combine(({ pathDependencies }) => pathDependencies));

const syntaxes = byGlob(combine(({ syntax }) => syntax));
export const syntaxOf = (path: string): Syntax | undefined => syntaxes(path.toLowerCase());

/** Looks a path up in a table whose keys are globs. */
export function byGlob<Value>(values: Record<string, Value>): (path: string) => Value | undefined {
  const rows = Object.entries(values).map(([glob, value]) => ({ matches: anywhere([glob]), value }));
  return (path) => rows.find(({ matches }) => matches(path))?.value;
}
