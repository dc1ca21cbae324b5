import { existsSync, linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { codeOf } from "../platform/errors.ts";
import { DamagedJournalError, explainFault } from "./faults.ts";
import { chainHash, type Row, Store } from "./store.ts";

const RECHECKED_EVENTS = 1000;

/** Yields rows for as long as each one follows from the one before, and throws at the first that does not. */
export function* chained(store: Store, afterSeq: number, afterHash: string): Generator<Row> {
  let hash = afterHash;
  for (const row of store.after(afterSeq)) {
    if (row.hash !== chainHash(hash, row))
      throw new DamagedJournalError(store.path, `its chain breaks at event ${row.seq}`);
    hash = row.hash;
    yield row;
  }
}

/** Gives `target` the rows that it lacks. */
export function copyRows(source: Store, target: Store): void {
  target.transaction(() => {
    const head = target.head();
    for (const row of chained(source, head.seq, head.hash)) target.insert(row);
  });
}

/** Brings back a journal that was deleted. Of several processes that notice at once, exactly one succeeds. */
export function restoreIfMissing(path: string, copyPath: string): void {
  if (existsSync(path) || !existsSync(copyPath)) return;
  const draft = `${path}.${process.pid}.restoring`;
  removeDatabase(draft);
  const { damage, cut } = salvage(copyPath, draft);
  try {
    if (cut) throw damage;
    linkSync(draft, path);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    removeDatabase(draft);
  }
}

export interface Health {
  /** How many events, from the first, are readable and chained. */
  sound: number;
  damage: DamagedJournalError | null;
  /** Whether the damage hides events. It may lie in an index or a snapshot instead. */
  cut: boolean;
}

/** Reads every event after `checkpoint`. With none, it reads every page too, in time that follows the journal's size. */
export function inspectJournal(path: string, onRow: (row: Row) => void = () => {}, checkpoint = 0): Health {
  let sound = checkpoint;
  let cut = true;
  let store: Store | undefined;
  try {
    if (!existsSync(path)) return { sound, damage: null, cut: false };
    store = new Store(path);
    for (const row of chained(store, checkpoint, store.hashAt(checkpoint) ?? "")) {
      onRow(row);
      sound = row.seq;
    }
    cut = false;
    const flaw = checkpoint === 0 && store.flaw();
    return { sound, damage: flaw ? new DamagedJournalError(path, flaw) : null, cut };
  } catch (error) {
    const fault = explainFault(error, path);
    if (fault instanceof DamagedJournalError) return { sound, damage: fault, cut };
    throw fault;
  } finally {
    store?.close();
  }
}

const suspectFile = (path: string): string => `${path}.suspect`;

/** Damage may lie before the checkpoint, where a quick look would miss it. This has the next look read everything. */
export function markSuspect(path: string): void {
  try {
    writeFileSync(suspectFile(path), "");
  } catch {
    // The damage is what must be told, and not that this folder takes no file.
  }
}

/**
 * Throws what is wrong with the journal or its copy. Each event was checked against the chain as it was written and
 * copied, so unless `deep` is set or damage has been seen, only the newest are read again.
 */
export function verifyFiles(path: string, copyPath: string, events: number, deep: boolean): void {
  const isWhole = deep || events <= RECHECKED_EVENTS || existsSync(suspectFile(path));
  for (const file of [path, copyPath]) {
    const { damage } = inspectJournal(file, undefined, isWhole ? 0 : events - RECHECKED_EVENTS);
    if (!damage) continue;
    markSuspect(path);
    throw damage;
  }
  if (isWhole) rmSync(suspectFile(path), { force: true });
}

export interface Repair {
  events: number;
  /** Where the damaged files are now. */
  kept: string[];
  /** False when the journal and its copy were both damaged, so that the newest events may be gone. */
  whole: boolean;
}

/** Rebuilds the journal and its copy from whichever has more sound events. No other process may have them open. */
export function repairJournal(path: string, copyPath: string): Repair {
  const files = [path, copyPath].map((file) => ({ file, present: existsSync(file), ...inspectJournal(file) }));
  const merit = ({ sound, damage }: Health): number => sound + (damage ? 0 : 0.5);
  const best = files.reduce((one, other) => (merit(other) > merit(one) ? other : one));
  const draft = `${path}.repairing`;
  removeDatabase(draft);
  salvage(best.file, draft);
  // The best file goes last, so that a crash part of the way leaves it in place.
  const kept = files
    .filter(({ file, present, damage }) => present && (damage !== null || file !== best.file))
    .sort((one, other) => one.sound - other.sound)
    .map(({ file }) => setAside(file));
  if (!existsSync(path)) renameSync(draft, path);
  removeDatabase(draft);
  return { events: best.sound, kept, whole: !files.some(({ cut, sound }) => cut && sound === best.sound) };
}

function salvage(sourcePath: string, targetPath: string): Health {
  const target = new Store(targetPath);
  try {
    return target.transaction(() => inspectJournal(sourcePath, (row) => target.insert(row)));
  } finally {
    target.close();
  }
}

const DATABASE_SUFFIXES = ["-wal", "-shm", ""];

function setAside(path: string): string {
  const kept = `${path}.damaged-${Date.now()}`;
  for (const suffix of DATABASE_SUFFIXES) if (existsSync(path + suffix)) renameSync(path + suffix, kept + suffix);
  return kept;
}

function removeDatabase(path: string): void {
  for (const suffix of DATABASE_SUFFIXES) rmSync(path + suffix, { force: true });
}
