// Memory, processes and disk are sampled, since an ordinary user has no control group to cap them with, and the
// kernel's per-process limits neither add up over a tree nor say which was hit.
// So a burst can overshoot, and several jobs together can still exhaust the machine. Swapped memory and files that were
// deleted while open are not counted, nor, without a sandbox, is a process that leaves its parent.
import { readdirSync, statfsSync, statSync } from "node:fs";
import { totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import defaults from "../../config/verify/limits.json" with { type: "json" };
import { attempt } from "../platform/errors.ts";
import { procFile, statFields } from "../platform/proc.ts";
import { type DiskWatch, watchDisks } from "./disk.ts";

const MIB = 1024 * 1024;
const SAMPLE_MS = 500;
/** Files in these are held in memory, when a sandbox has mounted its own. */
const MEMORY_FOLDERS = ["/dev/shm", "/run", "/var/tmp"];
const TMPFS = 0x01021994;

export type Limits = Record<"memory_mb" | "processes" | "disk_mb" | "file_mb", number>;

export interface Excess {
  limit: Exclude<keyof Limits, "file_mb">;
  max: number;
}

export function limitsOf({ limits }: { limits?: Partial<Limits> }): Limits {
  const { memory_share, ...fixed } = defaults;
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  return { memory_mb: Math.floor((memory * memory_share) / MIB), ...fixed, ...limits };
}

/** Completes "It was ended for …". */
export function describeExcess({ limit, max }: Excess): string {
  const what = {
    memory_mb: `using more than ${max} MiB of memory`,
    processes: `running more than ${max} processes at once`,
    disk_mb: `writing more than ${max} MiB to disk`,
  };
  return `${what[limit]} ("${limit}" under "limits" in .oms.json)`;
}

/** A process that has a watch of its own counts towards no other. */
const watched = new Set<number>();

/** Watches the descendants of `root`, and what is written under `folders`. */
export class LimitWatch {
  private readonly stopped = new AbortController();
  private readonly disks: DiskWatch[];
  /** Whether each live process descends from the root. A machine has hundreds, so each is read only once. */
  private readonly isOurs = new Map<number, boolean>();

  constructor(
    private readonly root: number,
    folders: readonly string[],
    private readonly limits: Limits,
  ) {
    this.disks = watchDisks(folders, limits.disk_mb);
    watched.add(root);
  }

  /** Resolves at the first excess, or with null once stopped. */
  async exceeded(): Promise<Excess | null> {
    const { signal } = this.stopped;
    while (await sleep(SAMPLE_MS, true, { signal }).catch(() => false)) {
      const excess = this.processExcess() ?? (await this.diskExcess());
      if (excess && !signal.aborted) return excess;
    }
    return null;
  }

  stop(): void {
    watched.delete(this.root);
    this.stopped.abort();
  }

  async diskExcess(): Promise<Excess | null> {
    for (const disk of this.disks) if (await disk.isExceeded()) return { limit: "disk_mb", max: disk.maxMb };
    return null;
  }

  private processExcess(): Excess | null {
    const { memory_mb, processes } = this.limits;
    const pids = this.descendants();
    if (pids.length > processes) return { limit: "processes", max: processes };
    const room = memory_mb * MIB - bytesInMemoryFolders(pids.at(-1));
    const sum = (measure: (pid: number) => number | null): number =>
      pids.reduce((total, pid) => total + (measure(pid) ?? 0), 0);
    const resident = (pid: number): number | null => fieldOf(pid, "status", /^VmRSS:\s+(\d+)/m);
    // The resident size counts a shared page in every process. The fair share is right, and slower to read.
    const share = (pid: number): number | null => fieldOf(pid, "smaps_rollup", /^Pss:\s+(\d+)/m) ?? resident(pid);
    return sum(resident) > room && sum(share) > room ? { limit: "memory_mb", max: memory_mb } : null;
  }

  /** Parents come first. */
  private descendants(): number[] {
    const { isOurs, root } = this;
    const live = new Set((attempt(() => readdirSync("/proc")) ?? []).map(Number).filter(Boolean));
    for (const pid of isOurs.keys()) if (!live.has(pid)) isOurs.delete(pid);
    const descends = (pid: number): boolean => {
      if (pid === root) return true;
      if (!live.has(pid) || watched.has(pid)) return false;
      if (!isOurs.has(pid)) isOurs.set(pid, descends(Number(statFields(pid)[1])));
      return isOurs.get(pid) === true;
    };
    for (const pid of live) descends(pid);
    return [...isOurs.keys()].filter(descends);
  }
}

/** In bytes. */
function fieldOf(pid: number, file: string, kibibytes: RegExp): number | null {
  const found = procFile(pid, file).match(kibibytes);
  return found ? Number(found[1]) * 1024 : null;
}

function bytesInMemoryFolders(pid: number | undefined): number {
  const usedIn = (folder: string): number => {
    const inside = `/proc/${pid}/root${folder}`;
    const { type, blocks, bfree, bsize } = statfsSync(inside);
    return type === TMPFS && statSync(inside).dev !== statSync(folder).dev ? (blocks - bfree) * bsize : 0;
  };
  return MEMORY_FOLDERS.reduce((sum, folder) => sum + (attempt(() => usedIn(folder)) ?? 0), 0);
}
