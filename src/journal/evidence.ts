import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../platform/digest.ts";
import { writeAtomic } from "../platform/files.ts";

/** What is too large for an event, in files named by digest. Each folder holds a full copy. */
export class Evidence {
  constructor(private readonly folders: readonly [string, ...string[]]) {}

  save(content: string | Uint8Array): string {
    const bytes = Buffer.from(content);
    const digest = sha256(bytes);
    for (const folder of this.folders) writeAtomic(join(folder, digest), bytes);
    return digest;
  }

  pathOf(digest: string): string {
    return join(this.folders.find((folder) => existsSync(join(folder, digest))) ?? this.folders[0], digest);
  }

  read(digest: string): string | null {
    return this.readBytes(digest)?.toString() ?? null;
  }

  /** Null when no folder has a file that still matches the digest. */
  readBytes(digest: string): Buffer | null {
    for (const path of this.folders.map((folder) => join(folder, digest)).filter(existsSync)) {
      const bytes = readFileSync(path);
      if (sha256(bytes) === digest) return bytes;
    }
    return null;
  }
}
