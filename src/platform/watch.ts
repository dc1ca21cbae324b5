import { mkdirSync, watch } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const FALLBACK_POLL_MS = 500;

/** Calls `onChange` when a folder changes, and now and then besides, since watches can run out. Returns its undo. */
export function watchFolder(folder: string, onChange: () => void): () => void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const timer = setInterval(onChange, FALLBACK_POLL_MS);
  try {
    const watcher = watch(folder, () => onChange()).on("error", () => {});
    return () => {
      clearInterval(timer);
      watcher.close();
    };
  } catch {
    return () => clearInterval(timer);
  }
}

/** The first truthy value of `probe`, or null once the time is up. */
export async function waitFor<T>(
  probe: () => T | Promise<T>,
  { timeoutMs, everyMs }: { timeoutMs: number; everyMs: number },
): Promise<NonNullable<T> | null> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (performance.now() >= deadline) return null;
    await sleep(everyMs);
  }
}

export interface Deferred<T> {
  promise: Promise<T>;
  resolve(value: T): void;
  reject(error: unknown): void;
}

export function deferred<T>(): Deferred<T> {
  let settlers: Omit<Deferred<T>, "promise"> = { resolve() {}, reject() {} };
  const promise = new Promise<T>((resolve, reject) => {
    settlers = { resolve, reject };
  });
  // Whoever awaits it still sees a rejection. One that comes after they stopped caring must not crash the process.
  promise.catch(() => {});
  return { promise, ...settlers };
}
