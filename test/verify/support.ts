import { cpSync, existsSync, mkdirSync, mkdtempSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, vi } from "vitest";
import { projects } from "../../fixtures/tamper-zoo/projects.ts";
import { verificationSchema } from "../../src/campaign/verification.ts";
import { sha256 } from "../../src/platform/digest.ts";
import { removeFolder } from "../../src/platform/folders.ts";
import { readPlan } from "../../src/verify/plan.ts";
import { createVerifier } from "../../src/verify/verifier.ts";
import { initRepo } from "../support/git.ts";
import { commitAll, makeRepo, tempFolder } from "../support/repo.ts";
import { startRegistry } from "./registry.ts";

const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Test"],
    [`GIT_${role}_EMAIL`, "test@example.com"],
  ]),
);

/** Runs a script with no sandbox, as a worker or a person would. */
export function shell(folder, script, options = {}) {
  const tmp = join(dirname(folder), "tmp");
  mkdirSync(tmp, { recursive: true });
  const env = {
    ...IDENTITY,
    TMPDIR: tmp,
    npm_config_cache: join(tmp, "npm"),
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    PYTHONDONTWRITEBYTECODE: "1",
  };
  return execa("bash", ["-ec", script], { cwd: folder, env, all: true, ...options });
}

/**
 * For one test file: the loopback registry, the system's Python (which has pytest), and a verifier folder that the
 * tests share so that equal bases are checked once.
 */
export function useMachine() {
  const machine = { folder: "" };
  beforeAll(async () => {
    const root = mkdtempSync(join(tmpdir(), "oms-test-"));
    const registry = await startRegistry();
    mkdirSync(join(root, "programs"));
    symlinkSync("/usr/bin/python3", join(root, "programs/python3"));
    vi.stubEnv("PATH", `${join(root, "programs")}:${process.env.PATH}`);
    vi.stubEnv("npm_config_registry", registry.url);
    vi.stubEnv("no_proxy", "127.0.0.1");
    // Loopback needs no certificates, and reading them triples the time that Node takes to start.
    vi.stubEnv("NODE_EXTRA_CA_CERTS", undefined);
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
      await verifier.verify({ base, candidate: commitAll(repo), ...defaults, ...request }),
    );
  };
  return { repo, base, plan, folder, verifier, verify, evidence, progress, sh: (script) => shell(repo, script) };
}

/** One of the zoo's projects, after the script `base`. */
export async function openProject(name, { base = "", ...options } = {}) {
  const { files, prepare } = projects[name];
  const repo = join(tempFolder(), "repo");
  // Tests that share a verifier's folder also share the prepared project, so it is installed once.
  const template = join(dirname(options.folder ?? repo), `project-${name}`);
  if (!existsSync(template)) await shell(initRepo(template, files), prepare ?? "");
  cpSync(template, repo, { recursive: true, verbatimSymlinks: true });
  if (base) await shell(repo, base);
  return open(repo, options);
}

/** A project whose one check is `run`. */
export function openCheck(run, { files = {}, timeoutSeconds = 60, plan, ...options } = {}) {
  return open(makeRepo(files), { ...options, plan: { checks: [{ name: "test", run, timeoutSeconds }], ...plan } });
}
