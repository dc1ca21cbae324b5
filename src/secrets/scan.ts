import { isTest } from "../ecosystems/paths.ts";
import { must, OmsError } from "../platform/errors.ts";
import { redact } from "../platform/redact.ts";
import { oneLine } from "../platform/text.ts";
import type { Git } from "../workspace/git.ts";
import { MAX_PUSHED_BYTES, sizeBehind } from "../workspace/oversized.ts";
import { findGitleaks } from "./gitleaks.ts";
import { changedFiles, objectSizes, readObjects, storedFiles, testsBefore } from "./objects.ts";
import type { Document, Hit, Scanner } from "./scanner.ts";
import { secretlint } from "./secretlint.ts";

const MAX_COMMITS = 10_000;
const MAX_FINDINGS = 100;
const BATCH_BYTES = 32 * 1024 * 1024;

/** Says where a secret is, and holds no part of it. */
export interface SecretFinding {
  scanner: "secretlint" | "gitleaks" | "oms";
  rule: string;
  where: string;
  line: number;
}

/** A Git object to scan, and the earlier versions whose secrets are not its doing. */
interface Subject {
  name: string;
  id: string;
  earlier: string[];
  commit: string;
}

/**
 * Scans every commit that `to` reaches and no `from` does: its message, its new file names and its new blobs.
 * A file that is too large is not scanned, and is a finding of "oms". `maxBytes` is for one that was not so large before.
 * Returns at most 100 findings, none of which holds a secret. Throws when a scanner cannot run.
 */
export async function scanCommits(
  git: Git,
  range: { from: readonly string[]; to: string },
  maxBytes = MAX_PUSHED_BYTES,
): Promise<SecretFinding[]> {
  const subjects: Subject[] = [];
  const paths: string[] = [];
  for (const commit of await commitsIn(git, range.from, range.to)) {
    subjects.push({ name: `the message of commit ${commit.slice(0, 7)}`, id: commit, earlier: [], commit });
    for (const { path, blob, earlier, isNewPath } of await changedFiles(git, commit)) {
      if (blob) subjects.push({ name: path, id: blob, earlier, commit });
      if (isNewPath) paths.push(path);
    }
  }
  const sizes = await objectSizes(git, subjects.flatMap(objectsOf));
  const sizeOf = (id: string): number => must(sizes.get(id), "size");
  const limitOf = ({ earlier }: Subject): number =>
    earlier.some((id) => sizeOf(id) > maxBytes) ? MAX_PUSHED_BYTES : maxBytes;
  const oversized = new Set(subjects.filter((one) => sizeOf(one.id) > limitOf(one)));
  const findings = [...oversized].map((one) => tooLarge(one.name, sizeOf(one.id), limitOf(one)));
  const stored = await storedFiles(git, [...sizes.keys()], MAX_PUSHED_BYTES);
  for (const [id, { size }] of stored) sizes.set(id, size);

  const scanners = await installedScanners();
  const readable = subjects
    .filter((one) => !oversized.has(one))
    .map((one) => ({ ...one, earlier: one.earlier.filter((id) => sizeOf(id) <= MAX_PUSHED_BYTES) }));
  let names: Document[] = [{ name: "the names of new files", text: paths.join("\n") }];
  for (const batch of inBatches(readable, sizes)) {
    if (findings.length >= MAX_FINDINGS) break;
    const texts = await readObjects(git, batch.flatMap(objectsOf), stored);
    for (const { name, id } of batch) {
      const size = sizeBehind(texts.get(id) ?? "");
      if (size !== null) findings.push(tooLarge(name, size, maxBytes));
    }
    findings.push(...(await scanBatch(git, texts, scanners, batch, names)));
    names = [];
  }
  return findings.slice(0, MAX_FINDINGS);
}

/** The private keys in tests. A test of TLS or of signatures needs one that works, and cannot make do with a dummy text. */
export function testKeysAmong(findings: readonly SecretFinding[]): SecretFinding[] {
  // A full list may have left out a real secret, so then no key is set apart.
  if (findings.length >= MAX_FINDINGS) return [];
  return findings.filter(({ rule, where }) => /private-?key/i.test(rule) && isTest(where));
}

/** `name` says in a finding what the text is. */
export async function scanText(text: string, name = "the text"): Promise<SecretFinding[]> {
  const findings: SecretFinding[] = [];
  for (const scanner of await installedScanners()) {
    findings.push(...findingsOf(scanner, await scanner.scan([{ name, text }])));
  }
  return findings.slice(0, MAX_FINDINGS);
}

export async function installedScanners(): Promise<Scanner[]> {
  const gitleaks = await findGitleaks();
  return gitleaks ? [secretlint, gitleaks] : [secretlint];
}

export function describeFindings(findings: readonly SecretFinding[]): string {
  return findings.map(({ where, line, rule, scanner }) => `${where}, line ${line}: ${rule} (${scanner})`).join("\n");
}

async function commitsIn(git: Git, from: readonly string[], to: string): Promise<string[]> {
  const input = [to, ...from.map((commit) => `^${commit}`), ""].join("\n");
  const listed = await git.text(["rev-list", `--max-count=${MAX_COMMITS + 1}`, "--stdin"], { input });
  const commits = listed.split("\n").filter(Boolean);
  if (commits.length <= MAX_COMMITS) return commits;
  throw new OmsError(
    `More than ${MAX_COMMITS} commits would have to be scanned for secrets.`,
    "Push the base branch yourself first.",
  );
}

function objectsOf({ id, earlier }: Subject): string[] {
  return [id, ...earlier];
}

function* inBatches(subjects: readonly Subject[], sizes: ReadonlyMap<string, number>): Generator<Subject[]> {
  let batch: Subject[] = [];
  let bytes = 0;
  for (const subject of subjects) {
    batch.push(subject);
    for (const id of objectsOf(subject)) bytes += must(sizes.get(id), "size");
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

async function scanBatch(
  git: Git,
  texts: ReadonlyMap<string, string>,
  scanners: Scanner[],
  batch: Subject[],
  extra: Document[],
): Promise<SecretFinding[]> {
  const read = (name: string, id: string): Document => ({ name, text: must(texts.get(id), "object") });
  const subjects = new Map(batch.map((one) => [read(one.name, one.id), one]));
  const earlierTests = new Map<string, Document[]>();
  const history = new Map<Document, Document[]>();
  const readHistory = async (document: Document): Promise<void> => {
    const subject = subjects.get(document);
    if (!subject || history.has(document)) return;
    const { name, earlier, commit } = subject;
    // A new test often copies the dummy credential of an old one.
    if (isTest(name) && !earlierTests.has(commit)) earlierTests.set(commit, await testsBefore(git, commit));
    const tests = isTest(name) ? (earlierTests.get(commit) ?? []) : [];
    history.set(document, [...earlier.map((id) => read(name, id)), ...tests]);
  };
  const findings: SecretFinding[] = [];
  for (const scanner of scanners) {
    const hits = await scanner.scan([...subjects.keys(), ...extra]);
    for (const { document } of hits) await readHistory(document);
    const before = [...new Set(hits.flatMap((hit) => history.get(hit.document) ?? []))];
    const inherited = new Map(before.map((document) => [document, new Set<string>()]));
    for (const old of before.length > 0 ? await scanner.scan(before) : []) inherited.get(old.document)?.add(old.secret);
    const isNew = (hit: Hit): boolean => !history.get(hit.document)?.some((old) => inherited.get(old)?.has(hit.secret));
    findings.push(...findingsOf(scanner, hits.filter(isNew)));
  }
  return findings;
}

function findingsOf(scanner: Scanner, hits: readonly Hit[]): SecretFinding[] {
  return hits
    .slice(0, MAX_FINDINGS)
    .map(({ rule, document, line }) => finding(scanner.name, rule, document.name, line));
}

function tooLarge(name: string, bytes: number, maxBytes: number): SecretFinding {
  const [size, limit] = [bytes, maxBytes].map((count) => Math.ceil(count / 1024 / 1024));
  return finding("oms", `too large: it has ${size} MiB, and the limit is ${limit} MiB`, name, 1);
}

function finding(scanner: SecretFinding["scanner"], rule: string, name: string, line: number): SecretFinding {
  return { scanner, rule, where: oneLine(redact(name), 300), line };
}
