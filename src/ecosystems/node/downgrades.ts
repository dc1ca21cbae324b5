// An old version of any package may disarm the tests, as one of an assertion library's own dependencies can.
import { groupBy } from "../../platform/lists.ts";
import type { Compare } from "../sealed-parts.ts";
import { packagesOf } from "./lockfile.ts";

const PNPM_ENTRY = /^ {2}'?\/?(?<name>(?:@[\w.-]+\/)?[\w.-]+)[@/](?<version>\d+\.\d+)\.\d.*:(?: \{\})?\r?$/gm;
const YARN_ENTRY = /^"?(?<name>(?:@[\w.-]+\/)?[\w.-]+)@.*:\r?\n {2}version:? "?(?<version>\d+\.\d+)/gm;

/** The part of a version that promises compatibility: the first number, or below 1.0 the first two. */
const seriesOf = (version: string): string => /^0\.\d+|^\d+/.exec(version)?.[0] ?? "0";
const compareSeries = (one: string, other: string): number => one.localeCompare(other, "en", { numeric: true });

/** For each package, the series of its copies, the oldest first. Packages of types run nothing, and are left out. */
function seriesIn(lockfile: string): Map<string, string[]> {
  const ofNpm = [...packagesOf(lockfile)].map(([key, { version }]) => ({
    name: key.replace(/^.*node_modules\//, ""),
    version,
  }));
  const ofOthers = [PNPM_ENTRY, YARN_ENTRY]
    .flatMap((entry) => [...lockfile.matchAll(entry)])
    .map(({ groups }) => ({ name: groups?.name ?? "", version: groups?.version }));
  const copies = [...ofNpm, ...ofOthers].filter(({ name, version }) => version && !name.startsWith("@types/"));
  return new Map(
    [...groupBy(copies, ({ name }) => name)].map(([name, own]) => [
      name,
      own.map(({ version }) => seriesOf(String(version))).sort(compareSeries),
    ]),
  );
}

/** Adds each package of which even the newest copy is now of an older series than any was before. */
export function withDowngrades(compare: Compare): Compare {
  return (change, scope) => {
    const before = seriesIn(change.before);
    const lines = [...seriesIn(change.after)].flatMap(([name, series]) => {
      const [old, now] = [before.get(name)?.[0], series.at(-1)];
      return old && now && compareSeries(now, old) < 0 ? [`-${name}: ${old}.x`, `+${name}: ${now}.x`] : [];
    });
    return [...compare(change, scope), ...(lines.length > 0 ? [{ install: false, lines }] : [])];
  };
}
