import { existsSync } from "node:fs";
import { inspectJournal } from "../../journal/copies.ts";
import { sqliteAddon } from "../../journal/store.ts";
import { OmsError } from "../../platform/errors.ts";
import { failedCheck, type HealthCheck, passedCheck } from "../../platform/health-check.ts";
import { packagePath } from "../../platform/package.ts";
import { readSettings } from "../../verify/settings.ts";
import { askGit } from "../../workspace/git.ts";
import { renderContent } from "../content.ts";
import { type Host, type Obstacle, PARTS } from "../hosts/host.ts";
import { HOSTS } from "../hosts/index.ts";
import { statePath } from "../places.ts";
import { sandboxFault } from "../project/verifier.ts";
import { HOOK_SCRIPT, SERVER_SCRIPT } from "./entries.ts";
import { say } from "./messages.ts";

const HARMLESS: readonly Obstacle["kind"][] = ["shadowedReviewer", "oldBackup"];

export const hostsWithPlugin = (): Host[] =>
  Object.values(HOSTS).filter((host) => host.isInstalled() || host.isManaged?.());

/** The checks of each host that has the plugin: none when it is not installed. */
export async function pluginChecks(cwd: string): Promise<HealthCheck[]> {
  const installed = hostsWithPlugin();
  return installed.length === 0 ? [] : checkHosts(installed, cwd);
}

export async function checkHosts(hosts: readonly Host[], cwd: string): Promise<HealthCheck[]> {
  const ofHosts = hosts.flatMap((host) => [...partChecks(host), ...projectChecks(host, cwd)]);
  return [...ofHosts, ...(await stateChecks(cwd)), ...(await machineChecks())];
}

/** A part is sound when setup would leave it as it is. */
function partChecks(host: Host): HealthCheck[] {
  if (host.isManaged?.() && !host.isInstalled()) return [];
  const parts = host.parts(renderContent(host), true);
  return PARTS.flatMap((part) =>
    attempt(`plugin ${host.name} ${part}`, (name) => {
      const paths = parts[part]().map(({ path }) => path);
      if (paths.length === 0) return [passedCheck(name, say("current"))];
      const detail = say("outdated", { count: paths.length, paths: paths.slice(0, 4).join(", ") });
      return [{ name, status: "fail", detail, fix: say("runSetup", { host: host.name }) }];
    }),
  );
}

export function projectChecks(host: Host, cwd: string): HealthCheck[] {
  return attempt(`plugin ${host.name} project`, (name) => {
    const found = host.obstacles(cwd).map(({ kind, path, name: tool = "" }): HealthCheck => {
      return {
        name,
        status: HARMLESS.includes(kind) ? "warn" : "fail",
        detail: say(kind, { path, name: tool }),
        fix: say(`${kind}Fix`),
      };
    });
    return found.length > 0 ? found : [passedCheck(name, say("noObstacle"))];
  });
}

/** The project's files without which no session can start. */
async function stateChecks(cwd: string): Promise<HealthCheck[]> {
  const top = await askGit(cwd, ["rev-parse", "--show-toplevel"]);
  return attempt("plugin state", (name) => {
    for (const folder of new Set([top.failed ? cwd : top.stdout, cwd])) readSettings(folder);
    const { damage } = inspectJournal(statePath(cwd, "journal.sqlite"));
    if (damage) throw new OmsError(damage.problem, say("damagedJournalFix"));
    return [passedCheck(name, say("soundProject"))];
  });
}

async function machineChecks(): Promise<HealthCheck[]> {
  const git = await askGit("/", ["--version"]);
  const cause = await sandboxFault();
  return [
    ...attempt("plugin runtime", (name) => {
      const path = [SERVER_SCRIPT, HOOK_SCRIPT, "oh-my-snow-guard.cjs", "oh-my-snow-events.js"]
        .map((file) => packagePath("dist", file))
        .find((file) => !existsSync(file));
      if (path) throw new OmsError(say("missingScript", { path }), say("missingScriptFix"));
      if (git.failed) throw new OmsError(say("noGit"), say("noGitFix"));
      sqliteAddon();
      return [passedCheck(name, `Node ${process.version}, SQLite, ${git.stdout}`)];
    }),
    cause === null
      ? passedCheck("plugin sandbox", say("sandboxed"))
      : { name: "plugin sandbox", status: "warn", detail: say("unconfined", { cause }), fix: say("unconfinedFix") },
  ];
}

function attempt(name: string, check: (name: string) => HealthCheck[]): HealthCheck[] {
  try {
    return check(name);
  } catch (error) {
    return [failedCheck(name, error, say("cannotWriteFix"))];
  }
}
