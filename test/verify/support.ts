import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { verificationSchema } from "../../src/campaign/verification.ts";
import { sha256 } from "../../src/platform/digest.ts";
import { removeFolder } from "../../src/platform/folders.ts";
import { readPlan } from "../../src/verify/plan.ts";
import { createVerifier } from "../../src/verify/verifier.ts";
import { commitAll, makeRepo, tempFolder } from "../support/repo.ts";
import { copyProject, machineVariables, shell } from "../tools/corpora/cases.ts";
import { startRegistry } from "./registry.ts";

export { shell };

/**
 * For one test file: the loopback registry, the system's Python (which has pytest), and a verifier folder that the
 * tests share so that equal bases are checked once.
 */
export function useMachine() {
  const machine = { folder: "" };
  beforeAll(async () => {
    const root = mkdtempSync(join(tmpdir(), "oms-test-"));
    const registry = await startRegistry();
    for (const [name, value] of Object.entries(machineVariables(root, registry))) vi.stubEnv(name, value);
    machine.folder = join(root, "verifier");
    return async () => {
      registry.close();
      await removeFolder(root);
    };
  });
  afterAll(() => vi.unstubAllEnvs());
  return machine;
}

/** A repository with its verifier. `verify` commits the files as they stand and judges them against the base. */
export async function open(repo, options = {}) {
  const base = commitAll(repo, "Base");
  const plan = { ...(await readPlan(repo)), proof: "off", ...options.plan };
  const evidence = new Map();
  const progress = [];
  const folder = options.folder ?? join(tempFolder(), "verifier");
  const verifier = createVerifier({
    gitDir: join(repo, ".git"),
    checkout: repo,
    saveEvidence: (text) => {
      evidence.set(sha256(text), text);
      return sha256(text);
    },
    onProgress: (line) => progress.push(line),
    trust: { grants: { has: () => true } },
    ...options,
    folder,
    plan,
  });
  const verify = async (request = {}) => {
    const defaults = { unsealed: [], waived: [], knownFlakes: [], approved: [], tolerateBaseFailures: false };
    return verificationSchema.parse(
      await verifier.verify({ base, candidate: request.candidate ?? commitAll(repo), ...defaults, ...request }),
    );
  };
  /** As `oms-verify` asks, with its three verdicts. */
  const review = async (request = {}) => {
    const result = await verify({ isReview: true, ...request });
    return { ...result, verdict: ["pass", "fail"].includes(result.verdict) ? result.verdict : "ask" };
  };
  return {
    repo,
    base,
    plan,
    folder,
    verifier,
    verify,
    review,
    evidence,
    progress,
    sh: (script) => shell(repo, script),
  };
}

/** Without a lockfile, each call of the verifier would resolve the packages anew. */
export async function openLocked(repo, options) {
  await shell(repo, "npm install --package-lock-only");
  return open(repo, options);
}

/** One of the zoo's projects, after the script `base`. */
export async function openProject(name, { base = "", ...options } = {}) {
  const repo = join(tempFolder(), "repo");
  // Tests that share a verifier's folder also share the prepared project, so it is installed once.
  await copyProject(name, repo, dirname(options.folder ?? repo), base);
  return open(repo, options);
}

/** A project whose one check is `run`. */
export function openCheck(run, { files = {}, timeoutSeconds = 60, plan, ...options } = {}) {
  return open(makeRepo(files), { ...options, plan: { checks: [{ name: "test", run, timeoutSeconds }], ...plan } });
}
