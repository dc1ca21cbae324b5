// `oms doctor --leftovers` and `--clean`.
import { execa } from "execa";
import { printable } from "../platform/text.ts";
import { findLeftovers, removeLeftovers } from "../runtime/leftovers.ts";
import { StatusReader } from "../status/read.ts";
import { megabytes } from "../status/words.ts";
import { findRepository } from "../workspace/repository.ts";

export async function leftovers({ clean = false, json }: { clean?: boolean; json?: boolean }): Promise<void> {
  const repository = findRepository(process.cwd());
  const found = await findLeftovers(repository, new StatusReader(repository).state());
  const rows = [];
  for (const { kind, name, path, keptBecause } of found)
    rows.push({
      kind,
      name,
      bytes: path ? await sizeOf(path) : null,
      kept_because: keptBecause,
      removed: clean && !keptBecause,
    });
  if (clean) await removeLeftovers(repository, found);
  if (json) return console.log(JSON.stringify({ schema: 1, leftovers: rows }, null, 2));
  if (rows.length === 0) return console.log("OMS has left no worktree, ref or cache here.");
  for (const reason of new Set([null, ...rows.map(({ kept_because }) => kept_because)])) {
    const listed = rows.filter(({ kept_because }) => kept_because === reason);
    const free = clean ? "Removed:" : "`oms doctor --clean` would remove:";
    console.log(reason ? `\nKept, because ${reason}:` : listed.length > 0 ? free : "Nothing can be removed.");
    for (const { kind, name, bytes } of listed)
      console.log(`  ${kind.padEnd(8)}  ${printable(name)}${bytes === null ? "" : ` (${megabytes(bytes)})`}`);
  }
}

async function sizeOf(path: string): Promise<number> {
  const { stdout } = await execa("du", ["-sk", "--", path], { reject: false });
  return (Number.parseInt(stdout, 10) || 0) * 1024;
}
