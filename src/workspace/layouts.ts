// Private folders with a given content, lent for one call. Making and removing one costs about as much as starting Git,
// so a folder is lent again for as long as it still holds exactly what is asked for.
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { entriesOf, isLeftOver, statsOf } from "../platform/folders.ts";
import { privateTempFolder } from "../platform/private-temp.ts";

const PREFIX = "layout-";
const IDLE_MS = 3000;
/** A process in another namespace looks as if it had gone, so its folders stay until no call can be using them. */
const LEFT_OVER_MS = 3600_000;

export type Entry = { link: string } | { text: string } | { folder: Layout };
export type Layout = Readonly<Record<string, Entry>>;

/** By path. */
const idle = new Map<string, { key: string; timer: NodeJS.Timeout }>();
let hasSwept = false;

/** No other call has the folder while `work` runs. */
export async function withLayout<Result>(layout: Layout, work: (folder: string) => Promise<Result>): Promise<Result> {
  const key = JSON.stringify(layout);
  const folder = borrow(key, layout) ?? create(layout);
  try {
    return await work(folder);
  } finally {
    idle.set(folder, { key, timer: setTimeout(() => remove(folder), IDLE_MS).unref() });
  }
}

function borrow(key: string, layout: Layout): string | undefined {
  privateTempFolder();
  for (const [folder, waiting] of idle) {
    if (waiting.key !== key) continue;
    clearTimeout(waiting.timer);
    idle.delete(folder);
    if (holds(folder, { folder: layout })) return folder;
    remove(folder);
  }
  return undefined;
}

function holds(path: string, entry: Entry): boolean {
  const stats = statsOf(path);
  if ("link" in entry) return stats?.isSymbolicLink() === true && readlinkSync(path) === entry.link;
  if ("text" in entry) return stats?.isFile() === true && readFileSync(path, "utf8") === entry.text;
  const wanted = Object.entries(entry.folder);
  return (
    stats?.isDirectory() === true &&
    readdirSync(path).length === wanted.length &&
    wanted.every(([name, inner]) => holds(join(path, name), inner))
  );
}

function create(layout: Layout): string {
  const parent = privateTempFolder();
  if (!hasSwept) sweep(parent);
  const folder = mkdtempSync(join(parent, `${PREFIX}${process.pid}-`));
  write(folder, layout);
  return folder;
}

function write(folder: string, layout: Layout): void {
  for (const [name, entry] of Object.entries(layout)) {
    const path = join(folder, name);
    if ("link" in entry) symlinkSync(entry.link, path);
    else if ("text" in entry) writeFileSync(path, entry.text);
    else {
      mkdirSync(path);
      write(path, entry.folder);
    }
  }
}

/** Removes what killed processes have left, and sees to it that this one leaves nothing when it exits. */
function sweep(parent: string): void {
  hasSwept = true;
  process.on("exit", () => {
    for (const folder of idle.keys()) remove(folder);
  });
  for (const { name } of entriesOf(parent)) {
    if (!name.startsWith(PREFIX)) continue;
    const path = join(parent, name);
    const age = Date.now() - (statsOf(path)?.mtimeMs ?? Date.now());
    if (age > LEFT_OVER_MS && isLeftOver(name.slice(PREFIX.length))) remove(path);
  }
}

function remove(folder: string): void {
  idle.delete(folder);
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // This runs in a timer, where an error would end the process. A later sweep tries again.
  }
}
