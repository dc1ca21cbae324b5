import { chmodSync, cpSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { onTestFinished, vi } from "vitest";
import { connect } from "../../src/github/client.ts";
import { pollQueue } from "../../src/github/queue.ts";
import { findRemote } from "../../src/github/remote.ts";
import { TOKEN_VARIABLES } from "../../src/github/token.ts";
import { Git } from "../../src/workspace/git.ts";
import { commitAll, git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { startGitHub } from "../tools/rehearsal/github/index.ts";

export const LABEL = "oms:ready";
export const READY = { labels: [LABEL] };

export const REPORT = {
  title: "Make add() add",
  issue: 1,
  proof: [],
  caveats: [],
  criteria: [],
  summary: "It subtracted.",
  checks: [{ name: "test", ok: true, counts: { passed: 12, failed: 0, skipped: 1 } }],
  grade: { engine: "codex", verdict: "pass", reason: "It adds." },
  attempts: [{ engine: "claude", outcome: "passed" }],
  unsealed: [],
  notes: [],
};

/** Hides the logins and the Git configuration of whoever runs the tests. */
export function useEnvironment(values = {}) {
  const home = tempFolder();
  const unset = Object.fromEntries([...TOKEN_VARIABLES, "GH_HOST", "GH_CONFIG_DIR"].map((name) => [name, undefined]));
  const all = { ...unset, HOME: home, XDG_CONFIG_HOME: home, ...values };
  for (const [name, value] of Object.entries(all)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** Puts scripts on the PATH, ahead of any real program of the same name. */
export function installPrograms(scripts) {
  const folder = tempFolder();
  writeFiles(folder, scripts);
  for (const name of Object.keys(scripts)) chmodSync(join(folder, name), 0o755);
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  return folder;
}

/** Bundles a program as the build does, far from node_modules. Returns the file to run. */
export async function bundle(entry) {
  const outdir = tempFolder();
  writeFiles(outdir, { "package.json": '{"type":"module"}' });
  cpSync("config", join(outdir, "config"), { recursive: true });
  const js = 'import { createRequire as __from } from "node:module"; const require = __from(import.meta.url);';
  const options = { bundle: true, splitting: true, format: "esm", platform: "node", mainFields: ["module", "main"] };
  await build({ ...options, entryPoints: [entry], outdir, banner: { js } });
  return join(outdir, `${basename(entry, ".ts")}.js`);
}

/** A checkout whose origin is a loopback GitHub, and a client logged in as its operator. */
export async function setUp() {
  const checkout = makeRepo({ "add.js": "a - b\n" });
  const hub = await startGitHub({ from: checkout });
  onTestFinished(() => hub.stop());
  git(checkout, "remote", "add", "origin", hub.cloneUrl);
  useEnvironment({ GH_TOKEN: hub.token });
  const local = new Git(join(checkout, ".git"));
  const github = await connect(await findRemote(local), { paced: false });
  const commit = (files, message = "Change") => {
    writeFiles(checkout, files);
    return commitAll(checkout, message);
  };
  return { hub, github, checkout, local, commit };
}

/** The requests that `act` makes, beside its result. */
export async function watch(hub, act) {
  const start = hub.requests.length;
  const result = await act();
  const made = hub.requests.slice(start);
  return { ...result, made, paid: made.filter(({ status }) => status !== 304).length };
}

/** Polls as the observer does: it stores the cursor as JSON, and comes to know what was admitted. */
export function poller(hub, github, holder = null) {
  const state = { known: [], cursor: null };
  const poll = async (limit = 10) => {
    const result = await watch(hub, () => pollQueue(github, { label: LABEL, limit, holder, ...state }));
    state.cursor = JSON.parse(JSON.stringify(result.cursor));
    state.known.push(...result.facts.filter(({ kind }) => kind === "admitted"));
    return { ...result, said: result.facts.map(({ kind, number }) => `${kind} ${number}`) };
  };
  return Object.assign(poll, { state });
}
