// A process is provably ours when its environment holds a mark that only our panes are given, or its parent's does.
import { readdirSync } from "node:fs";
import { environmentOf, procFile, statFields } from "../platform/proc.ts";
import type { Repository } from "../workspace/repository.ts";

/** A process can fork while its parent is being killed, so the sweep repeats until it finds nothing. */
const MAX_SWEEPS = 20;
const MS_PER_TICK = 10;
/** PF_KTHREAD. Most of a machine's processes are these, and they have no environment to read. */
const KERNEL_THREAD = 0x200000;

export function ownerMark({ id }: Repository, session: string): string {
  return `${id}:${session}`;
}

/** Every live process, but this one, that has such a variable or descends from one that has. */
export function markedProcesses(isMark: (variable: string) => boolean): number[] {
  const all = readdirSync("/proc")
    .map(Number)
    .filter(Boolean)
    .flatMap((pid) => {
      const [state, parent, , , , , flags] = statFields(pid);
      return state && state !== "Z" && !(Number(flags) & KERNEL_THREAD) ? [{ pid, parent: Number(parent) }] : [];
    });
  const ours = new Set(all.filter(({ pid }) => environmentOf(pid).some(isMark)).map(({ pid }) => pid));
  // A Set visits what is added while it is walked, which takes this down every generation.
  for (const ancestor of ours) for (const { pid, parent } of all) if (parent === ancestor) ours.add(pid);
  ours.delete(process.pid);
  return [...ours];
}

/** The processor time of this pane's sandboxed commands, which have a process namespace of their own. */
export function sandboxedCpuMs(): number {
  const depth = (pid: number): number => /^NSpid:(.*)/m.exec(procFile(pid, "status"))?.[1]?.split("\t").length ?? 0;
  const own = depth(process.pid);
  return markedProcesses((variable) => variable === `OMS_PANE=${process.env.OMS_PANE}`)
    .filter((pid) => depth(pid) > own)
    .flatMap((pid) => statFields(pid).slice(11, 15))
    .reduce((sum, ticks) => sum + Number(ticks) * MS_PER_TICK, 0);
}

function killMarked(isMark: (variable: string) => boolean): void {
  const killed = new Set<number>();
  for (let sweep = 0; sweep < MAX_SWEEPS; sweep++) {
    const pids = markedProcesses(isMark).filter((pid) => !killed.has(pid));
    if (pids.length === 0) return;
    for (const pid of pids) {
      killed.add(pid);
      try {
        process.kill(pid, "SIGKILL");
      } catch {}
    }
  }
}

export function killPaneProcesses(nonce: string): void {
  killMarked((variable) => variable === `OMS_PANE=${nonce}`);
}

/** Ends what outlived its pane. Processes are listed before panes, so that a new pane's are never taken for strays. */
export async function killStrayPanes(livingNonces: () => Promise<string[]>): Promise<void> {
  const ours = markedProcesses((variable) => variable === `OMS_OWNER=${process.env.OMS_OWNER}`);
  const nonces = new Set(ours.flatMap(environmentOf).flatMap((entry) => /^OMS_PANE=(\w+)/.exec(entry)?.[1] ?? []));
  for (const nonce of await livingNonces()) nonces.delete(nonce);
  nonces.delete(process.env.OMS_PANE ?? "");
  for (const nonce of nonces) killPaneProcesses(nonce);
}

export function killSessionProcesses(owner: string): void {
  killMarked((variable) => variable === `OMS_OWNER=${owner}`);
}

/** Ends whatever earlier sessions of this repository left, sparing the session `keep`. */
export function killLeftovers(repository: Repository, keep?: string): void {
  const prefix = `OMS_OWNER=${ownerMark(repository, "")}`;
  killMarked((variable) => variable.startsWith(prefix) && variable !== `OMS_OWNER=${keep}`);
}
