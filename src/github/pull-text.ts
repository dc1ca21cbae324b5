import { clip, oneLine, plural } from "../platform/text.ts";
import type { GitHub } from "./client.ts";
import { inline, quoted, withoutReferences, withoutSecrets } from "./markdown.ts";

// GitHub allows a title of 256 characters and a body of 65,536. A summary and eight sections stay below that.
const MAX_TITLE_CHARS = 250;
const MAX_SUMMARY_CHARS = 20_000;
const MAX_SECTION_CHARS = 5000;
const MAX_ITEM_CHARS = 2000;

/** Any string here may be a model's or a stranger's. */
export interface PullReport {
  title: string;
  /** The issue that the pull request closes. */
  issue: number | null;
  /** The level, then what to look at. Empty when there is no proof. */
  proof: readonly string[];
  caveats: readonly string[];
  summary: string;
  checks: readonly {
    name: string;
    ok: boolean;
    counts: { passed: number; failed: number; skipped: number } | null;
  }[];
  grade: { engine: string; verdict: string; reason: string };
  /** The grader's ruling on each, with its evidence. */
  criteria: readonly string[];
  attempts: readonly { engine: string; outcome: string }[];
  unsealed: readonly string[];
  notes: readonly string[];
}

export async function pullText(github: GitHub, report: PullReport): Promise<{ title: string; body: string }> {
  const { issue, grade } = report;
  const parts = await withoutSecrets(github, {
    title: [report.title],
    proof: [...report.proof],
    caveats: [...report.caveats],
    criteria: [...report.criteria],
    summary: [report.summary],
    checks: report.checks.map(({ name, ok, counts }) => {
      const tally = counts && `${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`;
      return `${name}: ${ok ? "pass" : "fail"} (${tally ?? "no test counts"})`;
    }),
    grade: [`${grade.verdict}, from ${grade.engine}: ${grade.reason}`],
    attempts: report.attempts.map(({ engine, outcome }, index) => `Attempt ${index + 1}, by ${engine}: ${outcome}`),
    unsealed: [...report.unsealed],
    notes: [...report.notes],
  });
  const blocks = [
    issue === null ? "" : `<!-- oms:issue ${issue} -->\nCloses #${issue}`,
    sectionIfAny("Proof", parts.proof),
    sectionIfAny("Caveats", parts.caveats),
    `## Summary\n\n${quoted(parts.summary.join("\n"), MAX_SUMMARY_CHARS) || "None."}`,
    section("Checks", parts.checks),
    section("Grade", parts.grade),
    sectionIfAny("Acceptance criteria", parts.criteria),
    section("Attempts", parts.attempts),
    section("Unsealed files", parts.unsealed),
    sectionIfAny("Notes", parts.notes),
    "Opened by OMS. Models wrote the change, the summary and the grade. OMS ran the checks in a sandbox.",
  ];
  const title = clip(withoutReferences(oneLine(parts.title.join(" "), MAX_TITLE_CHARS)), MAX_TITLE_CHARS);
  return { title: title || "A change from OMS", body: blocks.filter(Boolean).join("\n\n") };
}

/** The issue that a body written by `pullText` closes. Bots add text above it, and quoted text cannot hold the marker. */
export function issueOfPull(body: string): number | null {
  return Number(/<!-- oms:issue (\d+) -->/.exec(body)?.[1]) || null;
}

function sectionIfAny(heading: string, items: readonly string[]): string {
  return items.length > 0 ? section(heading, items) : "";
}

function section(heading: string, items: readonly string[]): string {
  let list = "";
  for (const [index, item] of items.entries()) {
    const line = `\n- ${inline(item, MAX_ITEM_CHARS)}`;
    if (list.length + line.length > MAX_SECTION_CHARS) {
      list += `\n- … and ${plural(items.length - index, "other")}`;
      break;
    }
    list += line;
  }
  return `## ${heading}\n${list || "\nNone."}`;
}
