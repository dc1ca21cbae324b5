// An old version of any package may disarm the tests, as one of an assertion library's own dependencies can.
import { groupBy } from "../../platform/lists.ts";
import type { Compare } from "../sealed-parts.ts";
import { packagesOf } from "./lockfile.ts";

/** The head of a package's entry in a lockfile of pnpm, and in one of Yarn. */
const ENTRY =
  /^ {2}'?\/?((?:@[\w.-]+\/)?[\w.-]+)[@/](\d+\.\d+)\.\d.*:(?: \{\})?\r?$|^"?((?:@[\w.-]+\/)?[\w.-]+)@.*:\r?\n {2}version:? "?(\d+\.\d+)/gm;

function versionsIn(lockfile: string): Map<string, [name: string, version: string][]> {
  const ofNpm = [...packagesOf(lockfile)].flatMap(([key, { version }]): [string, string][] =>
    typeof version === "string" ? [[key.replace(/^.*node_modules\//, ""), version]] : [],
  );
  const ofOthers = [...lockfile.matchAll(ENTRY)].map((match): [string, string] => [
    match[1] ?? match[3] ?? "",
    match[2] ?? match[4] ?? "",
  ]);
  return groupBy([...ofNpm, ...ofOthers], ([name]) => name);
}

/** Orders versions by the part that promises compatibility, which below 1.0 is the second number. */
function seriesOf(version: string): number {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  return major > 0 ? major : minor / 1e6;
}

/** Adds each package of which every copy now has an older major version than any had before. */
export function withDowngrades(compare: Compare): Compare {
  return (change, scope) => {
    const before = versionsIn(change.before);
    const lines = [...versionsIn(change.after)].flatMap(([name, copies]) => {
      const oldestOf = (all: readonly [string, string][]): string | undefined =>
        all.map(([, version]) => version).sort((one, other) => seriesOf(one) - seriesOf(other))[0];
      const [old, now] = [oldestOf(before.get(name) ?? []), oldestOf(copies)];
      if (!old || !now || seriesOf(now) >= seriesOf(old)) return [];
      // A new dependency often brings an old copy of its own, beside the one that was there.
      const stays = copies.some(([, version]) => seriesOf(version) >= seriesOf(old));
      return stays ? [] : [`-${name}: ${old}`, `+${name}: ${now}`];
    });
    return [...compare(change, scope), ...(lines.length > 0 ? [{ install: false, lines }] : [])];
  };
}
