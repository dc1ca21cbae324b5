import picomatch from "picomatch";
import globs from "../../config/verify/paths.json" with { type: "json" };

export type Matcher = (path: string) => boolean;

/** `s` lets a glob match a name that holds a line break. */
export function matcher(patterns: readonly string[]): Matcher {
  if (patterns.length === 0) return () => false;
  const pattern = new RegExp(patterns.map((glob) => picomatch.makeRe(glob, { dot: true }).source).join("|"), "s");
  return (path) => pattern.test(path);
}

/** Compiled on first use, since most entry points never verify. */
function anywhere(patterns: readonly string[]): Matcher {
  let compiled: Matcher | undefined;
  return (path) => {
    compiled ??= matcher(patterns.map((glob) => `**/${glob}`));
    return compiled(path);
  };
}

export const isLockfile = anywhere(globs.lockfiles);
export const isInstallConfiguration = anywhere(globs.installConfiguration);
export const isFixture = anywhere(globs.fixtures);
export const isDependencyOutput = anywhere([...globs.dependencyOutputs, ...globs.lockfiles]);
export const isIncidentalOutput = anywhere(globs.incidentalOutputs);
export const isConfiguration = anywhere(globs.configuration);
export const isIgnoreRule = anywhere(globs.ignoreRules);
export const isRunnerShadow = matcher(globs.runnerShadows);

const looksLikeTest = anywhere(globs.tests);
const isProse = anywhere(globs.notTests);
export const isTest: Matcher = (path) => looksLikeTest(path) && !isProse(path);

const looksLikeManifest = anywhere([...globs.manifests, ...globs.lockfiles, ...globs.installConfiguration]);
export const isManifest: Matcher = (path) => looksLikeManifest(path) && !isFixture(path);
