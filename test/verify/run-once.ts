// For the corpora, whose cases share their bases and most of their sealed trees.
import { vi } from "vitest";

/** Each tree's checks really run once in a test file, and are then judged for every case and front end that needs them. */
vi.mock("../../src/verify/gather/checks.ts", async (original) => {
  const real = await original();
  const runs = new Map();
  const runChecks = (context, label, tree, dependencies, checks = context.plan.checks) => {
    // A retry is there to run again.
    const key = JSON.stringify([label.endsWith("again"), tree.digest, dependencies.folder, checks]);
    if (!runs.has(key)) runs.set(key, real.runChecks(context, label, tree, dependencies, checks));
    return runs.get(key);
  };
  return { ...real, runChecks };
});
