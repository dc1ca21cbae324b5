// `oms doctor`: offline, and by trying things rather than by looking for them.

import { accessSync, constants, existsSync } from "node:fs";
import { type Config, configPath, defaultConfig, loadConfig } from "../config/config.ts";
import { findRemote } from "../github/remote.ts";
import { findToken } from "../github/token.ts";
import { explainFault } from "../journal/faults.ts";
import { sqliteAddon } from "../journal/store.ts";
import { OmsError } from "../platform/errors.ts";
import type { HealthCheck } from "../platform/health-check.ts";
import { findProgram } from "../platform/programs.ts";
import { plural, printable } from "../platform/text.ts";
import { pluginChecks } from "../plugin/install/doctor.ts";
import { scanText } from "../secrets/scan.ts";
import { probeAttendance } from "../tmux/probe.ts";
import { describePlan, describeSources, explainPlan } from "../verify/plan.ts";
import type { Steps } from "../verify/planning/steps.ts";
import { Git } from "../workspace/git.ts";
import { ignoredIn } from "../workspace/included.ts";
import { headCommit } from "../workspace/operator.ts";
import { findRepository, journalPaths, type Repository } from "../workspace/repository.ts";
import { signsCommits } from "../workspace/signing.ts";
import { enginesInUse, examinePrograms, healthCheck, requireLinux, requirePrograms } from "./readiness.ts";
import { verifyJournal } from "./repair.ts";

export interface DoctorOptions {
  json?: boolean;
  deep?: boolean;
}

export async function doctor({ json, deep = false }: DoctorOptions): Promise<void> {
  const { steps, found } = await examinePlan();
  const checks = await examine(found, deep);
  if (checks.some(({ status }) => status === "fail")) process.exitCode = 1;
  if (json)
    return console.log(
      JSON.stringify(
        { checks, plan: steps && { setup: steps.setup, checks: steps.checks, left_out: steps.leftOut } },
        null,
        2,
      ),
    );
  const width = Math.max(...checks.map(({ name }) => name.length));
  const margin = `\n${" ".repeat(width + 8)}`;
  for (const { name, status, detail, fix } of checks) {
    const text = status === "ok" ? detail : `${detail}\nFix: ${fix}`;
    console.log(printable(`${status.padEnd(4)}  ${name.padEnd(width)}  ${text.replaceAll("\n", margin)}`));
  }
}

async function examine(plan: HealthCheck[], deep: boolean): Promise<HealthCheck[]> {
  const platform = await healthCheck("platform", requireLinux);
  const plugin = pluginChecks(process.cwd());
  if (platform.status === "fail") return [platform, ...(await plugin)];
  let config: Config | undefined;
  const settings = await healthCheck("config", () => {
    config = loadConfig();
    return existsSync(configPath()) ? configPath() : "the defaults; `oms` will write them";
  });
  const warnings = (config?.warnings ?? []).map(
    (detail): HealthCheck => ({ name: "config", status: "warn", detail, fix: "Remove it, if it is a mistake." }),
  );
  const used = enginesInUse(config?.claude_only ?? false);
  const rest = await Promise.all([
    healthCheck("programs", () => requirePrograms(used)),
    examinePrograms(config ?? defaultConfig(), { thorough: true }),
    findProgram("tmux") ? healthCheck("attendance", probeAttendance) : [],
    healthCheck("secret scan", probeScanner),
    examineRepository(deep),
    plan,
    plugin,
  ]);
  return [platform, settings, ...warnings, ...rest.flat()];
}

async function probeScanner(): Promise<string> {
  const planted = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");
  const scanners = new Set((await scanText(`token = "${planted}"`)).map(({ scanner }) => scanner));
  if (scanners.size === 0) throw new OmsError("A planted secret was not found.", "Install OMS again.");
  return `a planted secret is found by ${[...scanners].join(" and ")}`;
}

async function examineRepository(deep: boolean): Promise<HealthCheck[]> {
  let repository: Repository | undefined;
  const found = await healthCheck("repository", async () => {
    repository = findRepository(process.cwd());
    return `${repository.root} at ${(await headCommit(repository)).slice(0, 12)}`;
  });
  if (!repository) return [found];
  const where = repository;
  const signing = await healthCheck("signing", async () =>
    (await signsCommits(new Git(where.gitDir))) ? "commits are signed, and the key is there" : "commits are not signed",
  );
  return [
    found,
    signing,
    ...(await examineGitHub(where)),
    await healthCheck("journal", () => examineJournal(where, deep)),
  ];
}

/** Outside a repository there is no plan. One whose settings cannot be read is empty. */
async function examinePlan(): Promise<{ steps: Steps | null; found: HealthCheck[] }> {
  let root = "";
  await healthCheck("repository", () => {
    root = findRepository(process.cwd()).root;
    return root;
  });
  if (!root) return { steps: null, found: [] };
  let steps: Steps = { setup: [], checks: [], leftOut: [] };
  const found = await healthCheck("checks", async () => {
    const explained = explainPlan(root, await ignoredIn(root));
    steps = explained.steps;
    return [...describePlan(explained.plan), ...describeSources(steps)].join("\n");
  });
  const noChecks = { status: "warn", fix: 'Name them under "checks" in .oms.json, or OMS will ask.' } as const;
  return { steps, found: [found.status === "ok" && steps.checks.length === 0 ? { ...found, ...noChecks } : found] };
}

/** Only a queue or a pull request needs a token, so its lack is a warning. */
async function examineGitHub({ commonDir }: Repository): Promise<HealthCheck[]> {
  const remote = await findRemote(new Git(commonDir)).catch(() => null);
  if (!remote) return [];
  const token = await healthCheck("github", () =>
    findToken(remote.host).then(() => `${remote.url}, and there is a token for it`),
  );
  return [token.status === "ok" ? token : { ...token, status: "warn" }];
}

function examineJournal(repository: Repository, deep: boolean): string {
  sqliteAddon();
  const files = Object.values(journalPaths(repository)).filter((path) => existsSync(path));
  for (const path of files) {
    try {
      accessSync(path, constants.W_OK);
    } catch (error) {
      throw explainFault(error, path);
    }
  }
  if (files.length === 0) return "none yet";
  const extent = deep ? "from the first" : "from its checkpoint; --deep reads it all";
  return `${plural(verifyJournal(repository, deep), "event")}, intact ${extent}`;
}
