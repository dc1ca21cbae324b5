import { existsSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../platform/digest.ts";
import { readIfPresent, writeAtomic } from "../platform/files.ts";

/** Text too large for an event, in files named by digest. Each folder holds a full copy. */
export class Evidence {
  constructor(private readonly folders: readonly [string, ...string[]]) {}

  save(text: string): string {
    const bytes = Buffer.from(text);
    const digest = sha256(bytes);
    for (const folder of this.folders) writeAtomic(join(folder, digest), bytes);
    return digest;
  }

  pathOf(digest: string): string {
    return join(this.folders.find((folder) => existsSync(join(folder, digest))) ?? this.folders[0], digest);
  }

  /** Null when no folder has a file that still matches the digest. */
  read(digest: string): string | null {
    for (const folder of this.folders) {
      const text = readIfPresent(join(folder, digest));
      if (text !== null && sha256(text) === digest) return text;
    }
    return null;
  }
}
