import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { execa } from "execa";
import { expect, test } from "vitest";
import { inspectJournal, repairJournal, verifyFiles } from "../../src/journal/copies.ts";
import { Evidence } from "../../src/journal/evidence.ts";
import { Journal } from "../../src/journal/journal.ts";
import { tempFolder } from "../support/repo.ts";

const reducer = { name: "sum", initial: 0, evolve: (sum, event) => sum + event.add };

function filled(events) {
  const folder = tempFolder();
  const paths = { path: join(folder, "repo", "journal.sqlite"), copyPath: join(folder, "home", "journal.sqlite") };
  const open = () => new Journal({ ...paths, reducer });
  const journal = open();
  journal.transact(() => Array.from({ length: events }, (_, index) => ({ key: `k${index}`, event: { add: 1 } })));
  journal.close();
  return { ...paths, folder, open };
}

function tamper(path, sql) {
  const db = new Database(path);
  try {
    db.exec(sql);
  } finally {
    db.close();
  }
}

test("a repeated key is dropped", () => {
  const journal = filled(3).open();
  expect(journal.append("k1", { add: 100 })).toBe(false);
  expect(journal.append("new", { add: 10 })).toBe(true);
  expect([journal.state(), journal.count()]).toEqual([13, 4]);
});

test.each([
  "UPDATE events SET body = '{}'",
  "DELETE FROM events",
  "INSERT OR REPLACE INTO events VALUES (1, 'x', 0, '{}', '')",
  "INSERT OR REPLACE INTO events VALUES (9, 'k0', 0, '{}', '')",
])("SQLite itself refuses: %s", (sql) => {
  expect(() => tamper(filled(2).path, sql)).toThrow("append-only");
});

test("an event that the reducer cannot take is not stored, nor any of its batch", () => {
  const { path } = filled(1);
  const evolve = (sum, event) => {
    if (event.add < 0) throw new Error("negative");
    return sum + event.add;
  };
  const journal = new Journal({ path, reducer: { ...reducer, evolve } });
  const batch = [5, -1].map((add) => ({ key: `add${add}`, event: { add } }));
  expect(() => journal.transact(() => batch)).toThrow("negative");
  expect([journal.state(), journal.count()]).toEqual([1, 1]);
});

test("a snapshot spares the replay, and a deleted or altered one changes nothing", () => {
  const { path, open } = filled(125);
  let evolved = 0;
  const evolve = (sum, event) => {
    evolved++;
    return sum + event.add;
  };
  expect(new Journal({ path, reducer: { ...reducer, evolve } }).state()).toBe(125);
  expect(evolved).toBe(5);
  tamper(path, "UPDATE snapshots SET state = '7'");
  expect(open().state()).toBe(125);
  tamper(path, "DELETE FROM snapshots");
  expect(open().state()).toBe(125);
});

test("four processes that create and write one journal at once lose nothing", async () => {
  const folder = tempFolder();
  const paths = { path: join(folder, "a.sqlite"), copyPath: join(folder, "b.sqlite") };
  const program = `
    import { Journal } from ${JSON.stringify(new URL("../../src/journal/journal.ts", import.meta.url).href)};
    const journal = new Journal({ ...${JSON.stringify(paths)}, reducer: { name: "sum", initial: 0, evolve: (s, e) => s + e.add } });
    for (let i = 0; i < 50; i++) { journal.append(process.pid + ":" + i, { add: 1 }); journal.append("shared:" + i, { add: 1 }); }`;
  await Promise.all([1, 2, 3, 4].map(() => execa("node", ["--import", "tsx", "--input-type=module", "-e", program])));
  expect(inspectJournal(paths.path)).toEqual({ sound: 250, damage: null, cut: false });
  expect(inspectJournal(paths.copyPath)).toEqual({ sound: 250, damage: null, cut: false });
});

test("a journal that is deleted while open comes back from its copy", () => {
  const { folder, open } = filled(60);
  const [first, second] = [open(), open()];
  first.append("a", { add: 1 });
  second.state();
  rmSync(join(folder, "repo"), { recursive: true });
  second.append("b", { add: 1 });
  first.append("c", { add: 1 });
  expect([first.state(), second.state(), open().state()]).toEqual([63, 63, 63]);
});

test.each([
  ["garbage", (path) => writeFileSync(path, "not a database, ".repeat(500)), "not a database"],
  ["a torn file", (path) => writeFileSync(path, readFileSync(path).subarray(0, 9000)), "malformed"],
  ["an emptied file", (path) => writeFileSync(path, ""), "lacks event 70"],
  [
    "a broken chain",
    (path) => tamper(path, `DROP TRIGGER events_no_update; UPDATE events SET body = '{"add":9}' WHERE seq = 65`),
    "chain breaks at event 65",
  ],
])("%s is reported, and repair restores every event and keeps the original", (_, damage, message) => {
  const { path, copyPath, open } = filled(70);
  damage(path);
  const journal = open();
  expect(() => [journal.state(), journal.compareWithCopy()]).toThrow(message);
  journal.close();
  const repair = repairJournal(path, copyPath);
  expect(repair).toMatchObject({ events: 70, whole: true });
  expect(repair.kept.map((file) => existsSync(file))).toEqual([true]);
  expect(open().state()).toBe(70);
});

/** Wipes the last leaf page of a table or an index. */
function wipePage(path, name) {
  const db = new Database(path);
  const { pageno, pgsize } = db.prepare("SELECT * FROM dbstat WHERE name = ? AND pagetype = 'leaf'").all(name).at(-1);
  db.close();
  writeFileSync(path, readFileSync(path).fill(0, (pageno - 1) * pgsize, pageno * pgsize));
}

test.each(["snapshots", "sqlite_autoindex_events_1"])("damage in %s is found, and repaired with no loss", (name) => {
  const { path, copyPath, open } = filled(70);
  wipePage(path, name);
  expect(inspectJournal(path).damage.message).toContain("is damaged");
  expect(repairJournal(path, copyPath)).toMatchObject({ events: 70, whole: true, kept: [expect.any(String)] });
  const journal = open();
  journal.append("next", { add: 1 });
  expect(journal.state()).toBe(71);
});

test("with the journal gone and its copy damaged, what is sound is kept and the loss is told", () => {
  const { path, copyPath, open } = filled(70);
  rmSync(path);
  wipePage(copyPath, "events");
  expect(() => open().state()).toThrow("is damaged");
  const { events, whole } = repairJournal(path, copyPath);
  expect([events > 30, events < 70, whole]).toEqual([true, true, false]);
  expect(open().state()).toBe(events);
});

test("a damaged copy is rebuilt from the journal", () => {
  const { path, copyPath, open } = filled(5);
  writeFileSync(copyPath, "not a database, ".repeat(500));
  expect(repairJournal(path, copyPath)).toMatchObject({ events: 5, whole: true });
  open().compareWithCopy();
  expect(inspectJournal(copyPath)).toMatchObject({ sound: 5, damage: null });
});

test("a journal from a newer version is refused and untouched", () => {
  const { path, copyPath, open } = filled(1);
  tamper(path, "PRAGMA user_version = 99");
  const before = readFileSync(path);
  expect(() => open().state()).toThrow("newer OMS");
  expect(() => repairJournal(path, copyPath)).toThrow("Upgrade OMS");
  expect(readFileSync(path).equals(before)).toBe(true);
});

test("evidence is read from whichever folder has it unaltered", () => {
  const folders = [tempFolder(), tempFolder()];
  const evidence = new Evidence(folders);
  const digest = evidence.save("a log");
  writeFileSync(join(folders[0], digest), "altered");
  expect(evidence.read(digest)).toBe("a log");
  rmSync(join(folders[1], digest));
  expect(evidence.read(digest)).toBeNull();
});

test("damage before the checkpoint is found by a deep look, and from then on by every look until it is repaired", () => {
  const { path, copyPath, open } = filled(1500);
  const look = (deep) => () => verifyFiles(path, copyPath, 1500, deep);
  tamper(path, `DROP TRIGGER events_no_update; UPDATE events SET body = '{"add":9}' WHERE seq = 7`);
  expect(look(false)).not.toThrow();
  expect(look(true)).toThrow("chain breaks at event 7");
  expect(look(false)).toThrow("chain breaks at event 7");
  expect(repairJournal(path, copyPath)).toMatchObject({ events: 1500, whole: true });
  open().compareWithCopy();
  expect(look(false)).not.toThrow();
  expect(existsSync(`${path}.suspect`)).toBe(false);
});

test("damage after the checkpoint is found at once, in the copy too", () => {
  const { path, copyPath } = filled(1500);
  tamper(copyPath, `DROP TRIGGER events_no_update; UPDATE events SET body = '{"add":9}' WHERE seq = 1400`);
  expect(() => verifyFiles(path, copyPath, 1500, false)).toThrow("chain breaks at event 1400");
});

test("a checkpoint spares the next reader the replay", () => {
  const { path } = filled(70);
  let evolved = 0;
  const newer = { ...reducer, name: "newer", evolve: (sum, event) => ++evolved && sum + event.add };
  new Journal({ path, reducer: newer }).checkpoint();
  expect([new Journal({ path, reducer: newer }).state(), evolved]).toEqual([70, 70]);
});

test("events are found by the start of their keys, oldest first", () => {
  const found = filled(120).open().under("k1");
  expect(found.map(({ seq }) => seq - 1).slice(0, 3)).toEqual([1, 10, 11]);
  expect(found).toHaveLength(31);
});
