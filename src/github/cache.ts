import { z } from "zod";

const entrySchema = z.object({
  etag: z.string(),
  value: z.unknown(),
  next: z.string().nullable(),
  atMs: z.number().optional(),
});
export type CacheEntry = z.infer<typeof entrySchema>;

export const cacheSchema = z.record(z.string(), entrySchema);

/** The last poll's replies by URL, cut down to what OMS reads. What this poll does not ask for is forgotten. */
export class ReplyCache {
  readonly kept: Record<string, CacheEntry> = {};

  constructor(private readonly earlier: Readonly<Record<string, CacheEntry>> = {}) {}

  find(url: string): CacheEntry | undefined {
    return this.kept[url] ?? this.earlier[url];
  }

  keep(url: string, entry: CacheEntry): void {
    this.kept[url] = entry;
  }

  /** For what has no ETag. It is read once, or with `age`, again whenever it is older than `freshMs`. */
  async once(key: string, read: () => Promise<string>, age?: { nowMs: number; freshMs: number }): Promise<string> {
    const known = this.find(key);
    const isFresh = known && (!age || Math.abs(age.nowMs - (known.atMs ?? 0)) < age.freshMs);
    const entry = isFresh ? known : { etag: "", value: await read(), next: null, atMs: age?.nowMs };
    this.keep(key, entry);
    return String(entry.value);
  }
}
