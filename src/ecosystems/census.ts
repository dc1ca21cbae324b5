import { z } from "zod";

export const testSchema = z.object({
  /** The test's file where the runner names it, else its package or "". */
  file: z.string(),
  /** Suites and title, joined by " > ". Empty for a whole file or package, such as one that did not load. */
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
});
export interface Test extends z.infer<typeof testSchema> {
  /** Set where `file` need not hold the test: texts of which one stands where it is defined. */
  definition?: string[];
}

export interface Census {
  tests: Test[];
  /** Whether a runner started and never said that it had finished. */
  cutShort: boolean;
  /** Packages that were built and have no tests. */
  untested?: string[];
}

/** The name of each test that a runner counts and does not name. */
export const COUNTED = "an unnamed test";

/** The tests of a runner that names only its failures. */
export function countedTests(total: number, skipped: number, failures: readonly Test[]): Test[] {
  const counted = Array.from(
    { length: Math.max(0, total - failures.length) },
    (_, index): Test => ({ file: "", name: COUNTED, status: index < skipped ? "skipped" : "passed" }),
  );
  return [...counted, ...failures];
}

const VOLATILE: readonly [RegExp, string][] = [
  [/ \(line \d+\)/g, ""],
  [/(\.[a-z]{1,4}):\d+(:\d+)?\b/g, "$1"],
  [/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi, "<uuid>"],
  [/\bat 0x[\da-f]{6,}\b/gi, "at <address>"],
  [/\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z?/g, "<time>"],
];

/** The name without what is known to differ between runs, so that a waiver keeps naming the same test. */
export function stableName(name: string): string {
  return VOLATILE.reduce(
    (text, [pattern, replacement]) => text.replace(pattern, replacement),
    name.slice(0, 1000),
  ).trim();
}

export type TestName = Pick<Test, "file" | "name">;

export function keyOf({ file, name }: TestName): string {
  return `${file}\0${name}`;
}

export function failureId(check: string, { file, name }: TestName): string {
  return `${check}: ${name || file}`;
}

/** The ids by which a person may mean this test: with or without its suites and its file. */
export function aliasesOf(check: string, test: TestName): string[] {
  const parts = test.name.split(" > ");
  const names = [parts.at(-1), parts.join(" "), `${test.file} > ${test.name}`, [test.file, ...parts].join("::")];
  return [failureId(check, test), ...names.map((name) => `${check}: ${name}`)];
}

export function countsOf(tests: readonly Test[]): Record<Test["status"], number> | null {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of tests) counts[status]++;
  return tests.length > 0 ? counts : null;
}

/** The forms in which a test's name may stand in the file that defines it. */
export function titlesOf({ file, name, definition }: Test): string[] {
  const parts = name.split(/ > | › /);
  const last = parts.at(-1) ?? "";
  // A report that gives a class in place of a file may name a test only by its parameters.
  const owner = file.match(/^(?:\w+\.)*([A-Z]\w*)(?:[$+]\w+)*$/)?.[1];
  return definition ?? [parts[0] ?? "", last, last.match(/\[(.+)\]$/)?.[1] ?? "", owner ? `class ${owner}` : ""];
}

/** Whether one of a test's titles stands in `text`. A very short title would be found anywhere. */
export function mentions(text: string, test: Test): boolean {
  return titlesOf(test).some((title) => title.length > 2 && text.includes(title));
}
