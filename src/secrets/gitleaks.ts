import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { sha256 } from "../platform/digest.ts";
import { OmsError } from "../platform/errors.ts";
import { packagePath } from "../platform/package.ts";
import { compareVersion } from "../platform/programs.ts";
import { redact } from "../platform/redact.ts";
import { oneLine } from "../platform/text.ts";
import type { Document, Hit, Scanner } from "./scanner.ts";

const TIMEOUT_MS = 10 * 60_000;
/** Gitleaks' default, 1, also means that it failed. */
const EXIT_ON_LEAKS = 42;
/** Heads every file. Gitleaks exits 0 after skipping what it cannot read, so only finding this proves a scan. */
const CANARY = `ghp_${sha256("oms canary").slice(0, 36)}`;

const Report = z.array(z.object({ RuleID: z.string(), File: z.string(), StartLine: z.number(), Secret: z.string() }));

/** Null when Gitleaks is not installed, or is older than 8.30. */
export async function findGitleaks(): Promise<Scanner | null> {
  const result = await execa("gitleaks", ["version"], { reject: false, stdin: "ignore", timeout: 30_000 });
  if (result.code === "ENOENT") return null;
  if (result.failed) throw failure(result.stderr || result.shortMessage);
  // A build from source may print no number. It is tried, and the canary shows whether it works.
  return /\d\.\d/.test(result.stdout) && compareVersion(result.stdout, "8.30") < 0 ? null : { name: "gitleaks", scan };
}

async function scan(documents: readonly Document[]): Promise<Hit[]> {
  const folder = mkdtempSync(join(tmpdir(), "oms-scan-"));
  try {
    // Numbered names: Gitleaks skips some paths, and takes orders from files with certain others.
    const files = new Map(documents.map((document, index) => [`${index}.txt`, document]));
    for (const [name, { text }] of files) writeFileSync(join(folder, name), `${CANARY}\n${text}`, { mode: 0o600 });
    const unproven = new Set(files.values());
    const hits: Hit[] = [];
    for (const leak of await run(folder)) {
      const document = files.get(basename(leak.File));
      if (!document) throw failure("it reported a file that it was not given");
      if (leak.Secret === CANARY) unproven.delete(document);
      else hits.push({ document, rule: leak.RuleID, line: Math.max(1, leak.StartLine - 1), secret: leak.Secret });
    }
    for (const { name } of unproven) throw failure(`it skipped ${name}`);
    return hits;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function run(folder: string): Promise<z.infer<typeof Report>> {
  const config = packagePath("config", "gitleaks.toml");
  // No `--redact`: the report stays in memory, and the secret is needed to recognise one that the base already had.
  const report = ["--report-format", "json", "--report-path", "-", "--exit-code", String(EXIT_ON_LEAKS)];
  const args = ["dir", ".", "--config", config, "--ignore-gitleaks-allow", "--no-banner", ...report];
  const result = await execa("gitleaks", args, { cwd: folder, reject: false, stdin: "ignore", timeout: TIMEOUT_MS });
  if (result.exitCode !== 0 && result.exitCode !== EXIT_ON_LEAKS) {
    throw failure(result.stderr || `it ended with ${result.signal ?? result.exitCode ?? result.code}`);
  }
  try {
    return Report.parse(JSON.parse(result.stdout));
  } catch {
    throw failure("its report is not the JSON that it documents");
  }
}

function failure(reason = ""): OmsError {
  return new OmsError(
    `Gitleaks could not scan for secrets: ${oneLine(redact(reason), 500)}`,
    "Repair Gitleaks, or take it off your PATH to scan with the built-in Secretlint alone.",
  );
}
