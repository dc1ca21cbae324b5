import { isDeepStrictEqual } from "node:util";
import { type Table, table } from "../../ecosystems/manifest.ts";

/** GitHub's own limit. */
const MAX_ROWS = 256;
const UNUSUAL = /nightly|beta|canary|experimental":true|head|pypy|jruby|truffle|lowest|wasm|musl|arm|aarch|i686|-dev/gi;

export const tables = (value: unknown): Table[] => (Array.isArray(value) ? value.map(table) : []);

/** The rows of a GitHub matrix, the most ordinary first. A job with no matrix has one empty row. */
export function rowsOf(matrix: unknown): Table[] {
  const { include, exclude, ...axes } = table(matrix);
  const matches = (row: Table, part: Table, keys = Object.keys(part)): boolean =>
    keys.every((key) => isDeepStrictEqual(row[key], part[key]));
  let combined: Table[] = Object.keys(axes).length > 0 ? [{}] : [];
  for (const [key, values] of Object.entries(axes))
    combined = combined
      .flatMap((row) =>
        [values]
          .flat()
          .slice(0, MAX_ROWS)
          .map((value) => ({ ...row, [key]: value })),
      )
      .slice(0, MAX_ROWS);
  combined = combined.filter((row) => !tables(exclude).some((part) => matches(row, part)));
  const added: Table[] = [];
  for (const entry of tables(include).slice(0, MAX_ROWS)) {
    const own = Object.keys(entry).filter((key) => key in axes);
    const extended = combined.filter((row) => matches(row, entry, own));
    for (const row of extended) Object.assign(row, entry);
    if (extended.length === 0) added.push(entry);
  }
  const oddity = (row: Table): number =>
    (JSON.stringify(row).match(UNUSUAL)?.length ?? 0) * 2 - Number(Object.values(row).includes("stable"));
  const rows = [...combined, ...added].sort((left, right) => oddity(left) - oddity(right));
  return rows.length > 0 ? rows : [{}];
}
