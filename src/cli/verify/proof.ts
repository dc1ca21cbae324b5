import type { Verification } from "../../campaign/verification.ts";
import { isConfiguration, isIgnoreRule, isManifest, isTest } from "../../ecosystems/paths.ts";

const DOCUMENTATION = /\.(md|rst|adoc)$|(^|\/)(README|LICEN[CS]E|CHANGELOG|CHANGES|AUTHORS|NOTICE)(\.txt)?$/i;

export interface Proof {
  level: "proven" | "partial" | "unproven" | "not_needed";
  red_green: string[];
  unnoticed: { path: string; line: number }[];
  flags: { kind: string; path: string; line: number }[];
}

/** For a pass. No changed line is tried, so the level is never `proven`. `mended` failed on the base and pass now. */
export function proofOf({ redGreen }: Verification, changed: readonly string[], mended: readonly string[]): Proof {
  const isSource = (path: string): boolean =>
    !DOCUMENTATION.test(path) && ![isTest, isManifest, isConfiguration, isIgnoreRule].some((matches) => matches(path));
  // An id is "<check>: <test>". One without a test is a whole check, such as a linter.
  const tests = [...new Set([...(redGreen?.red ?? []), ...mended])].flatMap((id) => id.match(/: (.*)/s)?.[1] ?? []);
  const level = !changed.some(isSource) ? "not_needed" : tests.length > 0 ? "partial" : "unproven";
  return { level, red_green: tests, unnoticed: [], flags: [] };
}
