// What the base's checks have on the operator's machine and lack in the sandbox, and the settings that supply it.
import type { Need, Plan } from "../verification.ts";

/** Each list in `.oms.json` that can meet a need, and its name in a plan. */
const FIELDS = {
  copy: "copy",
  pass_env: "passEnv",
  read_home: "readHome",
  forward_ports: "forwardPorts",
  known_failures: "knownFailures",
} as const;

export const needId = ({ kind, name }: Pick<Need, "kind" | "name">): string => `${kind} ${name}`;

export function withSupplied(plan: Plan, needs: readonly Need[]): Plan {
  const result = { ...plan };
  for (const { key, values } of needs.flatMap(({ setting }) => setting ?? []))
    Object.assign(result, { [FIELDS[key]]: [...new Set([...(result[FIELDS[key]] ?? []), ...values])] });
  return result;
}

/** The keys of `.oms.json` that meet the needs, each with what the plan already lists under it. */
export function settingsFor(plan: Plan, needs: readonly Need[]): Record<string, unknown> {
  const supplied = withSupplied(plan, needs);
  return Object.fromEntries(
    needs.flatMap(({ setting }) => (setting ? [[setting.key, supplied[FIELDS[setting.key]]]] : [])),
  );
}

const WORDS: Record<Need["kind"], { lack: (name: string) => string; otherwise?: string }> = {
  file: { lack: (name) => `${name}, which is in your checkout and which Git ignores` },
  output: {
    lack: (name) => `${name}, which is build output in your checkout`,
    otherwise: 'A copy would go stale, so put the command that builds it first in "checks".',
  },
  variable: { lack: (name) => `the variable ${name}, which is set in your environment` },
  home: {
    lack: (name) => `~/${name}, which is in your home folder`,
    otherwise: 'OMS never shares a place that holds logins. Give the tests a stand-in with "copy" or "env".',
  },
  port: {
    lack: (name) => `the service on port ${name} of this machine`,
    otherwise: "A port below 1024 cannot be forwarded, so move the service to a higher one.",
  },
  network: {
    lack: (name) => (name ? `the network, to reach ${name}` : "the network"),
    otherwise: 'Checks have no network. Move the download into "setup", which has it.',
  },
};

/** A few sentences: what is lacking, how sure that is, and what supplies it. */
export function describeNeed({ kind, name, confirmed, sensitive, setting }: Need): string {
  const { lack, otherwise } = WORDS[kind];
  const offer = setting && `"${setting.key}": ${JSON.stringify(setting.values)}`;
  return [
    `The checks ${confirmed ? "lack" : "seem to lack"} ${lack(name)}.`,
    confirmed && "A second sandboxed run confirmed it.",
    kind === "network" && offer
      ? `${otherwise} Or waive these tests with ${offer}.`
      : offer
        ? `The setting is ${offer}.`
        : otherwise,
    sensitive && offer && "It may hold a secret, which the code under test could then read.",
    kind === "port" && offer && "The code under test could then change what that service holds.",
  ]
    .filter(Boolean)
    .join(" ");
}
