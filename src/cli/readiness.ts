// What must hold before a campaign may spend anything. `oms` refuses on a failure here, and `oms doctor` lists them all.

import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import type { EngineName } from "../campaign/job/events.ts";
import { type Config, modelsOf } from "../config/config.ts";
import { readLogin } from "../engines/codex/login.ts";
import { engines } from "../engines/engines.ts";
import { OmsError } from "../platform/errors.ts";
import { failedCheck, type HealthCheck, passedCheck } from "../platform/health-check.ts";
import { privateTempFolder } from "../platform/private-temp.ts";
import { compareVersion, findProgram } from "../platform/programs.ts";
import { probeSandbox } from "../sandbox/bubblewrap.ts";
import { findSlirp, SHARED_LOOPBACK } from "../sandbox/network.ts";

const SYSTEM_PACKAGES = { git: "git", tmux: "tmux", bwrap: "bubblewrap", socat: "socat", flock: "util-linux" };
const CLI_PACKAGES: Record<EngineName, string> = { claude: "@anthropic-ai/claude-code", codex: "@openai/codex" };
const OLDEST = [
  { name: "tmux", flag: "-V", version: "3.2" },
  { name: "git", flag: "--version", version: "2.32" },
];

/** Runs `examine`, whose text is the detail of a pass and whose error is a failure. */
export async function healthCheck(name: string, examine: () => string | Promise<string>): Promise<HealthCheck> {
  try {
    return passedCheck(name, await examine());
  } catch (error) {
    return failedCheck(name, error, "Fix that, then try again.");
  }
}

export function requireLinux(): string {
  if (process.platform === "linux") return "Linux";
  throw new OmsError(
    `Campaigns need Linux, because the checks run under bubblewrap. This is ${process.platform}.`,
    'Use WSL 2, a VM or a container: see "Other systems" in docs/troubleshooting.md. The oh-my-snow plugin works here as it is.',
  );
}

export function enginesInUse(claudeOnly: boolean): EngineName[] {
  return claudeOnly ? ["claude"] : ["claude", "codex"];
}

/** A campaign can start without Codex, and then asks whether to go on with Claude alone. Null when Codex is there or unwanted. */
export function codexAbsence({ claude_only }: Config): string | null {
  if (claude_only) return null;
  const absence = findProgram("codex") ? readLogin() === "none" && "logged in" : "installed";
  return absence ? `Codex is not ${absence}. When a goal needs it, OMS will offer to go on with Claude alone.` : null;
}

export function requirePrograms(used: readonly EngineName[]): string {
  const system = Object.entries(SYSTEM_PACKAGES).filter(([program]) => !findProgram(program));
  const clis = used.filter((engine) => !findProgram(engine));
  if (system.length + clis.length === 0) return [...Object.keys(SYSTEM_PACKAGES), ...used].join(", ");
  const fixes = [
    system.length > 0 && `sudo apt-get install ${system.map(([, name]) => name).join(" ")}`,
    clis.length > 0 && `npm install --global ${clis.map((engine) => CLI_PACKAGES[engine]).join(" ")}`,
  ];
  const alone = clis.includes("codex")
    ? '\nTo work without Codex, put {"claude_only": true} in ~/.oms/config/oms-config.json.'
    : "";
  throw new OmsError(
    `Not on PATH: ${[...system.map(([program]) => program), ...clis].join(", ")}.`,
    `Run: ${fixes.filter(Boolean).join(" && ")}${alone}`,
  );
}

/** Starts each program for real. One that is not installed is left to `requirePrograms`. */
export async function examinePrograms(config: Config, { thorough = false } = {}): Promise<HealthCheck[]> {
  const scratch = mkdtempSync(join(privateTempFolder(), "probe-"));
  const versions = OLDEST.filter(({ name }) => findProgram(name)).map(({ name, flag, version }) =>
    healthCheck(name, async () => {
      const { stdout } = await execa(findProgram(name) ?? name, [flag]);
      if (/\d\.\d/.test(stdout) && compareVersion(stdout, version) < 0) {
        throw new OmsError(`${stdout} is too old.`, `Install ${name} ${version} or newer.`);
      }
      return stdout;
    }),
  );
  const sandbox = findProgram("bwrap")
    ? [healthCheck("sandbox", () => probeSandbox().then(() => "bubblewrap starts"))]
    : [];
  const loopback: HealthCheck = findSlirp()
    ? passedCheck("set-up's network", "slirp4netns keeps it from this machine's loopback")
    : {
        name: "set-up's network",
        status: "warn",
        detail: SHARED_LOOPBACK,
        fix: "Run: sudo apt-get install slirp4netns",
      };
  const clis = enginesInUse(config.claude_only)
    .filter((name) => findProgram(name))
    .map((engine) => {
      mkdirSync(join(scratch, engine));
      return engines[engine].examine(join(scratch, engine), { models: modelsOf(config, engine), thorough });
    });
  try {
    return (await Promise.all([...versions, ...sandbox, loopback, ...clis])).flat();
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
