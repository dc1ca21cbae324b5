// For test files whose cases share bases and sealed trees, and whose checks depend on nothing but the files and the plan.
import { vi } from "vitest";

/** Each tree's checks really run once in a test file, and are then judged for every case and front end that needs them. */
vi.mock("../../src/verify/gather/checks.ts", async (original) => {
  const real = await original();
  const runs = new Map();
  const runChecks = (context, label, tree, dependencies, checks = context.plan.checks) => {
    // A retry is there to run again.
    const key = JSON.stringify([label.endsWith("again"), tree.digest, dependencies.folder, checks, context.plan.env]);
    if (!runs.has(key)) runs.set(key, real.runChecks(context, label, tree, dependencies, checks));
    return runs.get(key);
  };
  return { ...real, runChecks };
});

/** Likewise each change is really scanned for secrets once. */
vi.mock("../../src/secrets/scan.ts", async (original) => {
  const real = await original();
  const scans = new Map();
  const scanCommits = (git, range, maxBytes) => {
    const key = JSON.stringify([range, maxBytes]);
    if (!scans.has(key)) scans.set(key, real.scanCommits(git, range, maxBytes));
    return scans.get(key);
  };
  return { ...real, scanCommits };
});

/** No toolchain changes during these files, so each is read once. */
vi.mock("../../src/verify/cache/toolchain.ts", async (original) => {
  const real = await original();
  const digests = new Map();
  const toolchainDigest = (...places) => {
    const key = JSON.stringify(places);
    if (!digests.has(key)) digests.set(key, real.toolchainDigest(...places));
    return digests.get(key);
  };
  return { ...real, toolchainDigest };
});
