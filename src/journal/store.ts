import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { sha256 } from "../platform/digest.ts";
import { codeOf, OmsError } from "../platform/errors.ts";
import { loadNative } from "../platform/native.ts";

export const FORMAT_VERSION = 1;
const BUSY_TIMEOUT_MS = 30_000;

export interface Row {
  seq: number;
  key: string;
  at: number;
  body: string;
  hash: string;
}

export interface Snapshot {
  seq: number;
  state: string;
}

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, body TEXT NOT NULL, hash TEXT NOT NULL
  ) STRICT;
  CREATE TRIGGER IF NOT EXISTS events_no_update BEFORE UPDATE ON events
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  CREATE TRIGGER IF NOT EXISTS events_no_delete BEFORE DELETE ON events
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  CREATE TRIGGER IF NOT EXISTS events_no_replace BEFORE INSERT ON events
    WHEN EXISTS (SELECT 1 FROM events WHERE seq >= NEW.seq) OR EXISTS (SELECT 1 FROM events WHERE key = NEW.key)
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  CREATE TABLE IF NOT EXISTS snapshots (
    reducer TEXT PRIMARY KEY, seq INTEGER NOT NULL, hash TEXT NOT NULL, state TEXT NOT NULL
  ) STRICT;
  PRAGMA user_version = ${FORMAT_VERSION};`;

export function chainHash(previousHash: string, row: Omit<Row, "hash">): string {
  return sha256(`${previousHash}\n${row.seq}\n${row.at}\n${JSON.stringify(row.key)}\n${row.body}`);
}

/** better-sqlite3 accepts a loaded addon where its types ask for a path. Its own search for one is slower than opening the journal. */
export function sqliteAddon(): string {
  return loadNative("better-sqlite3/build/Release/better_sqlite3.node");
}

/** One SQLite file of chained rows. It knows nothing of what the rows mean. */
export class Store {
  private readonly db: Sqlite.Database;
  private readonly inode: number;
  private readonly statements = new Map<string, Sqlite.Statement>();

  constructor(readonly path: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    this.db = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS, nativeBinding: sqliteAddon() });
    try {
      this.inode = statSync(path).ino;
      this.prepareFile();
    } catch (error) {
      this.db.close();
      throw error;
    }
  }

  private prepareFile(): void {
    const version = this.db.pragma("user_version", { simple: true }) as number;
    if (version > FORMAT_VERSION) {
      throw new OmsError(
        `${this.path} was written by a newer OMS (format ${version}; this one reads ${FORMAT_VERSION}). It is untouched.`,
        "Upgrade OMS, then try again.",
      );
    }
    // A reopened WAL database falls back to NORMAL, so every connection sets this.
    this.db.pragma("synchronous = FULL");
    // Rows are read once, so the default cache of 16 MiB would only grow each process along with the journal.
    this.db.pragma("cache_size = -256");
    if (version === FORMAT_VERSION) return;
    this.switchToWal();
    this.transaction(() => this.db.exec(SCHEMA));
  }

  /** SQLite does not wait for this lock, so processes that create the file together must try again. */
  private switchToWal(): void {
    const deadline = Date.now() + BUSY_TIMEOUT_MS;
    for (;;) {
      try {
        this.db.pragma("journal_mode = WAL");
        return;
      } catch (error) {
        if (codeOf(error) !== "SQLITE_BUSY" || Date.now() > deadline) throw error;
      }
    }
  }

  private sql(text: string): Sqlite.Statement {
    const statement = this.statements.get(text) ?? this.db.prepare(text);
    this.statements.set(text, statement);
    return statement;
  }

  /** True when the path no longer names the file that is open, as after `git clean -fdx`. */
  get displaced(): boolean {
    return statSync(this.path, { throwIfNoEntry: false })?.ino !== this.inode;
  }

  /** Holds the write lock throughout, so what `work` reads cannot change before it writes. */
  transaction<T>(work: () => T): T {
    return this.db.transaction(work).immediate();
  }

  last(count: number): Row[] {
    return (this.sql("SELECT * FROM events ORDER BY seq DESC LIMIT ?").all(count) as Row[]).reverse();
  }

  head(): Pick<Row, "seq" | "hash"> {
    return this.last(1)[0] ?? { seq: 0, hash: "" };
  }

  hashAt(seq: number): string | undefined {
    return seq === 0 ? "" : (this.sql("SELECT hash FROM events WHERE seq = ?").get(seq) as Row | undefined)?.hash;
  }

  has(key: string): boolean {
    return this.sql("SELECT 1 FROM events WHERE key = ?").get(key) !== undefined;
  }

  /** The rows whose keys start with `prefix`, oldest first. The index of keys finds them. */
  under(prefix: string): Row[] {
    const query = "SELECT * FROM events WHERE key >= ? AND key < ? ORDER BY +seq";
    return this.sql(query).all(prefix, `${prefix}\u{10ffff}`) as Row[];
  }

  *after(seq: number): Generator<Row> {
    const pageSize = 1000;
    for (let from = seq; ; ) {
      const page = this.sql("SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?").iterate(from, pageSize);
      const rows: Row[] = [];
      try {
        for (const row of page) rows.push(row as Row);
      } finally {
        // The rows before a damaged one are still good.
        yield* rows;
      }
      if (rows.length < pageSize) return;
      from = rows[pageSize - 1]?.seq ?? from;
    }
  }

  /** What SQLite finds wrong with any page of the file, or null. */
  flaw(): string | null {
    const result = String(this.db.pragma("quick_check(1)", { simple: true }));
    return result === "ok" ? null : result.replaceAll("\n", " ");
  }

  insert(row: Row): void {
    this.sql("INSERT INTO events VALUES (@seq, @key, @at, @body, @hash)").run(row);
  }

  /** Only a snapshot that matches its own digest and the chain counts; any other is as good as deleted. */
  snapshot(reducer: string): Snapshot | undefined {
    const row = this.sql("SELECT * FROM snapshots WHERE reducer = ?").get(reducer) as (Snapshot & Row) | undefined;
    return row && row.hash === sha256(this.hashAt(row.seq) + row.state) ? row : undefined;
  }

  saveSnapshot(reducer: string, { seq, state }: Snapshot): void {
    const hash = sha256(this.hashAt(seq) + state);
    this.sql("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?)").run(reducer, seq, hash, state);
  }

  close(): void {
    this.db.close();
  }
}
