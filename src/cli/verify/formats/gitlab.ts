// GitLab's Code Quality report.
import { sha256 } from "../../../platform/digest.ts";
import { printable } from "../../../platform/text.ts";
import type { Options, Result } from "../result.ts";
import { annotationsOf, labelFor } from "./annotations.ts";

const SEVERITIES = { fail: "blocker", ask: "major", look: "minor" };

export function codeQualityOf(result: Result, options: Options): object[] {
  const accepting = result.acceptAll
    ? ` To accept this change's questions, add the label ${labelFor(result.acceptAll)}.`
    : "";
  return annotationsOf(result, options).map(({ level, kind, message, path, line }) => ({
    description: printable(message) + (level === "ask" ? accepting : ""),
    check_name: `oms/${kind}`,
    fingerprint: sha256(JSON.stringify([kind, message, path, line])),
    severity: SEVERITIES[level],
    // Both fields are required, also for what lies in no file.
    location: { path: path ?? ".", lines: { begin: line ?? 1 } },
  }));
}
