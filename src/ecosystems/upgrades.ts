// Tells a change that only raises versions from any other.

/** A version that is a word of its own, as in `"^1.2.0"`, `ruff==0.5` or `pnpm@9.1.0+sha512.ab`. A commit's hash is none. */
const VERSION = /(?<=["'\s=<>~^@/])v?(?![\da-f]{7,}(?![\w.]))(\d+(?:\.[\dx*]+)*)(?:[-+]?[a-z][\w.]*)?(?=["'\s,;/]|$)/g;

/** Whether the lines of a diff come in pairs that differ only in versions, none of which falls. */
export function isUpgrade(lines: readonly string[]): boolean {
  const side = (sign: string): string[] => lines.flatMap((line) => (line[0] === sign ? line.slice(1) : []));
  const [removed, added] = [side("-"), side("+")];
  for (const old of removed) {
    const index = added.findIndex((line) => shapeOf(line) === shapeOf(old) && !hasFallen(old, line));
    if (index < 0) return false;
    added.splice(index, 1);
  }
  return removed.length > 0 && added.length === 0;
}

function shapeOf(line: string): string {
  return line.replace(VERSION, "#").replace(/[~^]#/g, "#");
}

function hasFallen(before: string, after: string): boolean {
  const versionsIn = (line: string): string[] => [...line.matchAll(VERSION)].map(([, version = ""]) => version);
  const current = versionsIn(after);
  return versionsIn(before).some((old, index) => old.localeCompare(current[index] ?? "", "en", { numeric: true }) > 0);
}
