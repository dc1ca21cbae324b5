import { delimiter, isAbsolute } from "node:path";
import { type HealthCheck, passedCheck } from "../platform/health-check.ts";
import { compareVersion } from "../platform/programs.ts";
import { oneLine, shellWord } from "../platform/text.ts";
import { isNamespaceFault, namespaceFix } from "../sandbox/namespaces.ts";
import { Interruption } from "./engine.ts";

type Trial = { failed: boolean; stderr: string; shortMessage?: string | undefined };

/** An allow-list, so that no exported key, endpoint or cloud switch can change who is billed. */
const PASSED =
  /^(HOME|PATH|USER|LOGNAME|TERM|COLORTERM|NO_COLOR|LANG|LC_[A-Z]+|TZ|(HTTPS?|ALL|NO)_PROXY|(https?|all|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|OMS_(OWNER|PANE))$/;

/** The environment of a provider's CLI. `also` names variables of its own, such as where its subscription login is. */
export function providerEnvironment(also: readonly string[]): Record<string, string> {
  const entries = Object.entries(process.env).filter(
    ([name, value]) => value && (PASSED.test(name) || also.includes(name)),
  );
  // A CLI starts `git` and other programs outside its sandbox, and a relative entry would find a worker's.
  const PATH = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute).join(delimiter);
  // The models write POSIX commands, whatever shell the operator prefers.
  return { ...(Object.fromEntries(entries) as Record<string, string>), PATH, SHELL: "/bin/bash" };
}

export function exportCommands(env: Record<string, string>): string {
  return Object.entries(env)
    .map(([name, value]) => `export ${shellWord(`${name}=${value}`)}\n`)
    .join("");
}

/** How a command ended that was run as a worker's would be. */
export function judgeSandbox(name: string, { failed, stderr, shortMessage }: Trial): HealthCheck {
  if (!failed) return passedCheck(name, "a worker's command runs");
  const words = oneLine(stderr.slice(-500) || (shortMessage ?? ""), 500);
  const fix = isNamespaceFault(words) ? namespaceFix() : "Fix what it reports, then try again.";
  return { name, status: "fail", detail: `A worker's command cannot run in the ${name}: ${words}`, fix };
}

/** It is a fault of the machine, so it costs no attempt. */
export function sandboxFault({ detail, fix }: HealthCheck): Interruption {
  return new Interruption("fault", `${detail}\n${fix}`);
}

/** Both CLIs ship weekly, so a newer one draws a warning and only an older one a refusal. */
export function judgeVersion(name: string, output: string, tested: string, install: string): HealthCheck {
  const version = /\d+(\.\d+)+/.exec(output)?.[0];
  if (!version) return { name, status: "fail", detail: `${name} did not start: ${output}`, fix: install };
  const order = compareVersion(version, tested);
  if (order < 0) return { name, status: "fail", detail: `${name} ${version} is older than ${tested}.`, fix: install };
  if (order === 0) return { name, status: "ok", detail: version, fix: "" };
  const detail = `${name} ${version} is newer than the tested ${tested}.`;
  return { name, status: "warn", detail, fix: "Nothing, unless campaigns misbehave; then try the tested version." };
}
