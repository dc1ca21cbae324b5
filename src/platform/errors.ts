/** An operating error: something a person can put right. Anything else that is thrown is a bug. */
export class OmsError extends Error {
  constructor(
    readonly problem: string,
    readonly fix: string,
    options?: ErrorOptions,
  ) {
    super(`${problem}\n${fix}`, options);
  }

  /** Whether it may pass by itself, however often it comes in the same words. */
  get isOutage(): boolean {
    return false;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node or SQLite error, or "" for any other value. */
export function codeOf(error: unknown): string {
  return error instanceof Error && "code" in error ? String(error.code) : "";
}

/** For values that the program's own logic guarantees. */
export function must<T>(value: T | null | undefined, what: string): T {
  if (value === null || value === undefined) throw new Error(`Broken invariant: there is no ${what}`);
  return value;
}

/** Null when `read` throws, as it does for a process or a folder that has gone. */
export function attempt<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch {
    return null;
  }
}
