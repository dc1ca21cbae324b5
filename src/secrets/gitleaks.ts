import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, extname, join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { isLockfile } from "../ecosystems/paths.ts";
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

const PLAIN_NAME = "file.txt";
/** Some rules apply only to files with certain names or endings, so the real name comes first. */
const NAMES = [(path: string) => basename(path), (path: string) => `file${extname(path)}`, () => PLAIN_NAME];
/** Short enough for any file system, whatever its letters take. */
const USABLE_NAME = /^(?!\.*$)[^\0]{1,80}$/;
const CHECKSUM = /\b(sha\d+[-:]|h1:)[\w+/]+=*|\b[\da-f]{40,128}\b/g;

const Report = z.array(z.object({ RuleID: z.string(), File: z.string(), StartLine: z.number(), Secret: z.string() }));

/** Null when Gitleaks is not installed, or is older than 8.26. */
export async function findGitleaks(): Promise<Scanner | null> {
  const options = { reject: false, stdin: "ignore", timeout: 30_000 } as const;
  const result = await execa("gitleaks", ["version"], options);
  if (result.code === "ENOENT") return null;
  if (result.failed) throw failure(result.stderr || result.shortMessage);
  // A build from source, as Debian's is, prints no number. It is tried if it has the command, and the canary shows whether it works.
  const isOld = /\d\.\d/.test(result.stdout)
    ? compareVersion(result.stdout, "8.26") < 0
    : (await execa("gitleaks", ["dir", "--help"], options)).stderr.includes("unknown command");
  return isOld ? null : { name: "gitleaks", scan };
}

/** What Gitleaks skips under one name, it gets again under a plainer one. */
async function scan(documents: readonly Document[]): Promise<Hit[]> {
  const hits: Hit[] = [];
  let unread = documents;
  for (let round = 0; round < NAMES.length && unread.length > 0; round++) {
    const found = await scanAs(unread, NAMES.slice(round));
    const read = new Set(found.filter(({ secret }) => secret === CANARY).map(({ document }) => document));
    hits.push(...found.filter((hit) => read.has(hit.document) && hit.secret !== CANARY && !isFalseAlarm(hit)));
    unread = unread.filter((document) => !read.has(document));
  }
  for (const { name } of unread) throw failure(`it skipped ${name}`);
  // Gitleaks reports in the order in which its threads finish.
  return hits.sort((one, other) => one.document.name.localeCompare(other.document.name) || one.line - other.line);
}

/** Gitleaks skips lockfiles because their names and checksums look like keys. A token of a known form still counts. */
function isFalseAlarm({ document, rule, line, secret }: Hit): boolean {
  if (!isLockfile(document.name)) return false;
  if (rule === "generic-api-key") return true;
  const checksums = document.text.split("\n", line).at(-1)?.match(CHECKSUM) ?? [];
  return checksums.some((checksum) => checksum.includes(secret));
}

/** Each file has a folder of its own, since Gitleaks takes orders from files at the top, and skips some folders. */
async function scanAs(documents: readonly Document[], names: typeof NAMES): Promise<Hit[]> {
  // Gitleaks also skips a file by the bytes at certain offsets, so each round puts the text at another.
  const heading = `${CANARY}${" ".repeat(NAMES.length - names.length)}\n`;
  const folder = mkdtempSync(join(tmpdir(), "oms-scan-"));
  try {
    for (const [index, { name, text }] of documents.entries()) {
      const file = names.map((nameOf) => nameOf(name)).find((one) => USABLE_NAME.test(one)) ?? PLAIN_NAME;
      mkdirSync(join(folder, String(index)));
      writeFileSync(join(folder, String(index), file), heading + text, { mode: 0o600 });
    }
    return (await run(folder)).map((leak) => {
      const document = documents[Number(basename(dirname(leak.File)))];
      if (!document) throw failure("it reported a file that it was not given");
      return { document, rule: leak.RuleID, line: Math.max(1, leak.StartLine - 1), secret: leak.Secret };
    });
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
