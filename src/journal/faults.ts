import { codeOf, messageOf, OmsError } from "../platform/errors.ts";

/** The file is unreadable or its chain is broken. `repairJournal` fixes both. */
export class DamagedJournalError extends OmsError {
  constructor(path: string, detail: string) {
    super(
      `The journal ${path} is damaged: ${detail}.`,
      "Run `oms` in this repository: it restores the journal from its copy, and keeps the damaged file.",
    );
  }
}

/** Turns what SQLite and the file system throw into an error that says what to do. */
export function explainFault(error: unknown, path: string): unknown {
  const code = codeOf(error);
  const failed = (what: string, fix: string): OmsError =>
    new OmsError(`The journal ${path} ${what}: ${messageOf(error)}. All that was recorded is safe.`, fix, {
      cause: error,
    });
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return new DamagedJournalError(path, messageOf(error));
  if (/^(SQLITE_FULL|SQLITE_IOERR|ENOSPC|EDQUOT)/.test(code)) {
    return failed("cannot be written, and its disk is full or failing", "Free some space on that disk, then go on.");
  }
  if (/^(SQLITE_READONLY|SQLITE_CANTOPEN|EROFS|EACCES|EPERM)/.test(code)) {
    return failed("is in a place that is read-only", "Make that folder and its files writable by you, then go on.");
  }
  if (code.startsWith("SQLITE_BUSY")) return failed("is locked", "Close the program that holds it open, then go on.");
  return error;
}
