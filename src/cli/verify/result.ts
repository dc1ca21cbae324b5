// What `oms-verify` is given and what it finds.
import type { Place, Proof, ReportedFinding, Verification } from "../../campaign/verification.ts";
import { shellWord } from "../../platform/text.ts";

export interface Options {
  ref?: string | undefined;
  base?: string;
  json?: boolean;
  unseal: string[];
  accept: string[];
  approve?: boolean;
  trust?: boolean;
  fresh?: boolean;
  requireProof?: boolean;
  report?: string;
  /** False with `--no-sandbox`. */
  sandbox: boolean;
  format?: "github" | "gitlab" | "markdown";
  hook?: "stop" | "pre-push";
}

export interface Problem {
  text: string;
  places: Place[];
}

export interface Result {
  verdict: "pass" | "fail" | "ask" | "error";
  problems: Problem[];
  findings: ReportedFinding[];
  /** The flags that an ask needs, beyond those that were given. */
  needs: { unseal: string[]; approve: boolean; trust?: boolean };
  /** The id that accepts every question of an ask at once, for this very change. */
  acceptAll: string | null;
  /** How to settle the part of an ask that no flag settles. */
  advice: string[];
  caveats: string[];
  proof: Proof | null;
  /** Null when no check ran. */
  verification: Verification | null;
}

export const EXIT_CODES = { pass: 0, fail: 1, ask: 3, error: 4 };

export function resultOf(verdict: Result["verdict"], parts: Partial<Result>): Result {
  const needs = { unseal: [], approve: false };
  return {
    verdict,
    problems: [],
    findings: [],
    needs,
    acceptAll: null,
    advice: [],
    caveats: [],
    proof: null,
    verification: null,
    ...parts,
  };
}

/** One entry for each check that ran. It passed if every run of it did. */
export function checksOf({ verification }: Result): { name: string; passed: boolean }[] {
  const runs = verification?.checks ?? [];
  return [...new Set(runs.map(({ name }) => name))].map((name) => ({
    name,
    passed: runs.every((run) => run.name !== name || run.ok),
  }));
}

export function neededFlags({ needs }: Result): string[] {
  const switches = [...(needs.approve ? ["--approve"] : []), ...(needs.trust ? ["--trust"] : [])];
  return [...needs.unseal.flatMap((path) => ["--unseal", path]), ...switches];
}

/** The same command with the flags that the ask needs, ready to paste. Null when no flag would help. */
export function settlingCommand(options: Options, result: Result): string | null {
  const flags = neededFlags(result);
  if (flags.length === 0) return null;
  const { ref, base, json, unseal, accept, approve, fresh, requireProof, report, sandbox } = options;
  const words = [
    ...["oms-verify", ref, base && "--base", base, json && "--json", requireProof && "--require-proof"],
    ...[report && "--report", report, ...unseal.flatMap((glob) => ["--unseal", glob]), approve && "--approve"],
    ...[...accept.flatMap((id) => ["--accept", id]), fresh && "--fresh", !sandbox && "--no-sandbox"],
    ...flags,
  ];
  return words.flatMap((word) => (word ? [quoted(String(word))] : [])).join(" ");
}

/** A control character is written as an escape, since a terminal would obey it. */
function quoted(word: string): string {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  const escaped = (text: string): string => Buffer.from(text).toString("hex").replace(/../g, "\\x$&");
  return shellWord(word).replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, (text) => `'$'${escaped(text)}''`);
}
