// Facts wait here, on disk, until they are in the journal. Only facts fit in it, so a job cannot start work through it.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Fact, factSchema } from "../campaign/events.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";
import { parseJson } from "../platform/text.ts";

const MAX_FACT_BYTES = 32 * 1024 * 1024;

export interface Inbox {
  post(fact: Fact): void;
  /** Hands over each fact in the order posted, and forgets it only once `record` has returned. */
  drain(record: (key: string, fact: Fact) => void): void;
}

export class FileInbox implements Inbox {
  constructor(readonly folder: string) {}

  post(fact: Fact): void {
    // This clock is the whole machine's, and never steps back.
    const name = `${process.hrtime.bigint().toString().padStart(20, "0")}-${randomUUID()}.json`;
    writeAtomic(join(this.folder, name), JSON.stringify(factSchema.parse(fact)));
  }

  drain(record: (key: string, fact: Fact) => void): void {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(this.folder)
      .filter((file) => /^\d.*\.json$/.test(file))
      .sort()) {
      const file = join(this.folder, name);
      const tooLarge = (statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_FACT_BYTES;
      const text = tooLarge ? "" : readIfPresent(file);
      // Another process may be draining too.
      if (text === null) continue;
      const { data } = factSchema.safeParse(parseJson(text));
      if (data) record(`fact:${name}`, data);
      if (data) rmSync(file, { force: true });
      else renameSync(file, `${file}.rejected`);
    }
  }
}
