import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { initRepo } from "../../support/git.ts";
import { Rehearsal } from "../rehearsal/rehearsal.ts";

const ROUNDS = 41;

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
export const median = (values) => quantile(values, 0.5);

/** One command's median time over another's, the two taking turns. Each is its words and its options for `spawnSync`. */
export function ratioOf(ours, theirs, rounds = ROUNDS) {
  const time = ([[program, ...args], options]) => {
    const from = performance.now();
    const { status, stdout, stderr } = spawnSync(program, args, options);
    if (status !== 0) throw new Error(`${program} exited with ${status}: ${stderr}${stdout}`);
    return performance.now() - from;
  };
  const times = Array.from({ length: rounds }, () => [time(theirs), time(ours)]);
  return median(times.map(([, one]) => one)) / median(times.map(([other]) => other));
}

export const ratioToNode = (command, options) => ratioOf([command, options], [[process.execPath, "-e", "0"], options]);

/** The resident memory of one of OMS's own panes, or null while it is not running. */
export function residentMb(rehearsal, role) {
  for (const pid of rehearsal.processes()) {
    try {
      if (!new RegExp(`pane\\.c?js\0${role}\0`).test(readFileSync(`/proc/${pid}/cmdline`, "utf8"))) continue;
      return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
    } catch {
      // It ended meanwhile.
    }
  }
  return null;
}

export async function withRehearsal(files, options, work) {
  const folder = mkdtempSync(join(tmpdir(), "oms-bench-"));
  const rehearsal = new Rehearsal({ repo: initRepo(join(folder, "repo"), files), ...options });
  try {
    return await work(rehearsal);
  } finally {
    await rehearsal.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
