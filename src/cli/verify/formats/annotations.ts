// What a CI system should mark in the diff, most urgent first.
import { NO_SANDBOX } from "../../../sandbox/unconfined.ts";
import type { Options, Result } from "../result.ts";

export interface Annotation {
  /** `look` does not stop the change. */
  level: "fail" | "ask" | "look";
  kind: string;
  message: string;
  path: string | null;
  line: number | null;
}

const NOWHERE = { path: null, line: null };

export function annotationsOf({ verdict, problems, findings, proof }: Result, { sandbox }: Options): Annotation[] {
  if (verdict === "error")
    return problems.map(({ text }) => ({ level: "fail", kind: "error", message: text, ...NOWHERE }));
  const open = findings.flatMap(({ outcome, kind, message, places }) => {
    if (outcome === "note") return [];
    return (places.length > 0 ? places : [NOWHERE]).map(({ path, line }, rank) => ({
      annotation: { level: outcome, kind, message, path, line },
      rank,
    }));
  });
  const look = (kind: string, message: string, { path, line }: Pick<Annotation, "path" | "line">): Annotation => ({
    ...{ level: "look", kind, message, path, line },
  });
  return [
    // Few are shown, so every finding gets its first place before any gets a second.
    ...open.toSorted((one, other) => one.rank - other.rank).map(({ annotation }) => annotation),
    ...(sandbox ? [] : [look("no_sandbox", NO_SANDBOX, NOWHERE)]),
    ...(proof?.flags ?? []).map((flag) => look(flag.kind, flag.text, flag)),
    ...(proof?.unnoticed ?? []).map((line) => look("unnoticed", line.tried, line)),
  ];
}

/** The pull request's label that accepts what `id` names. The Action and the GitLab job pass it on as `--accept`. */
export const labelFor = (id: string): string => `oms-accept:${id}`;
