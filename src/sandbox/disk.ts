// How much has been written under some folders since a check or a worker began.
import { statfsSync, statSync } from "node:fs";
import { execa } from "execa";
import { attempt } from "../platform/errors.ts";

const MIB = 1024 * 1024;
/** Of a disk that has less room than the limit, this much may be filled. The journal needs the rest. */
const FREE_SHARE = 0.9;

/** One for each file system, since /tmp often has a small one of its own. */
export function watchDisks(folders: readonly string[], limitMb: number): DiskWatch[] {
  const deviceOf = (folder: string): number | null => attempt(() => statSync(folder).dev);
  const foldersOn = (device: number | null): string[] => folders.filter((folder) => deviceOf(folder) === device);
  return [...new Set(folders.map(deviceOf))].map((device) => new DiskWatch(foldersOn(device), limitMb));
}

export class DiskWatch {
  readonly maxMb: number;
  private readonly startedMs = Date.now();
  private free: number;
  /** The most that can have been written: the last measure, and all that the disk has lost since. */
  private mostWritten = 0;

  constructor(
    private readonly folders: readonly string[],
    limitMb: number,
  ) {
    this.free = this.freeBytes();
    this.maxMb = Math.min(limitMb, Math.floor((this.free * FREE_SHARE) / MIB) || limitMb);
  }

  /** Walking the folders is slow, so it waits until the disk has lost as much as the limit. */
  async isExceeded(): Promise<boolean> {
    const before = this.free;
    this.free = this.freeBytes();
    this.mostWritten += Math.max(0, before - this.free);
    if (this.mostWritten <= this.maxMb * MIB) return false;
    this.mostWritten = await bytesWritten(this.folders, this.startedMs);
    return this.mostWritten > this.maxMb * MIB;
  }

  private freeBytes(): number {
    const disk = attempt(() => statfsSync(this.folders[0] ?? "/"));
    return disk ? disk.bavail * disk.bsize : 0;
  }
}

async function bytesWritten(folders: readonly string[], sinceMs: number): Promise<number> {
  // File times come from a coarser clock, which may lag a little.
  const since = `@${(sinceMs - 20) / 1000}`;
  const blocks = execa("find", [...folders, "-type", "f", "-newerct", since, "-printf", "%b %n\\n"], {
    reject: false,
    buffer: false,
    stderr: "ignore",
  });
  let bytes = 0;
  for await (const line of blocks) {
    const [count = 0, links = 1] = line.split(" ").map(Number);
    bytes += (count * 512) / links;
  }
  return bytes;
}
