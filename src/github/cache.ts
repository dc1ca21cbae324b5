import { z } from "zod";

const entrySchema = z.object({ etag: z.string(), value: z.unknown(), next: z.string().nullable() });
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

  /** For what never changes, and so needs no request to confirm it. */
  async once(key: string, read: () => Promise<string>): Promise<string> {
    const value = String(this.find(key)?.value ?? (await read()));
    this.keep(key, { etag: "", value, next: null });
    return value;
  }
}
