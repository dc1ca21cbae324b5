import { posix } from "node:path";
import picomatch from "picomatch";

export type Matcher = (path: string) => boolean;

/** `s` lets a glob match a name that holds a line break. */
export function matcher(patterns: readonly string[]): Matcher {
  if (patterns.length === 0) return () => false;
  const pattern = new RegExp(patterns.map((glob) => picomatch.makeRe(glob, { dot: true }).source).join("|"), "s");
  return (path) => pattern.test(path);
}

/** Matches in any folder, or at the root alone for a glob that starts with "/". Compiled on first use. */
export function anywhere(patterns: readonly string[]): Matcher {
  let compiled: Matcher[] | undefined;
  return (path) => {
    compiled ??= [
      matcher(patterns.flatMap((glob) => (glob.startsWith("/") ? glob.slice(1) : []))),
      inAnyFolder(patterns.filter((glob) => !glob.startsWith("/"))),
    ];
    return compiled.some((matches) => matches(path));
  };
}

/** Searches a path once for all the globs. A globstar before each would search it once for each. */
function inAnyFolder(patterns: readonly string[]): Matcher {
  if (patterns.length === 0) return () => false;
  // Without its fast paths, picomatch anchors the start only once.
  const sources = patterns.map((glob) => picomatch.makeRe(glob, { dot: true, fastpaths: false }).source.slice(1));
  const pattern = new RegExp(`(?:^|/)(?:${sources.join("|")})`, "s");
  return (path) => pattern.test(path);
}

/** For globs or folders that a person wrote, from the root. */
export function underGlobs(globs: readonly string[]): Matcher {
  return matcher(globs.map((glob) => posix.normalize(glob).replace(/\/$/, "")).flatMap((glob) => [glob, `${glob}/**`]));
}
