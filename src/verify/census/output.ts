// Parsers for the runners that report each test in their ordinary output. Each gives null for another runner's.
import { jsonTable } from "../../ecosystems/ecosystem.ts";
import { type Census, COUNTED, type Test } from "./census.ts";

export function parseCargo(lines: readonly string[]): Census | null {
  const tests: Test[] = [];
  let target = "";
  let open = 0;
  let seen = false;
  let unfinished: Test | null = null;
  for (const line of lines) {
    target = line.match(/^\s+Running (?:unittests )?(\S+) \(/)?.[1] ?? target;
    if (/^running \d+ tests?$/.test(line)) [open, seen] = [open + 1, true];
    if (line.startsWith("test result: ")) open--;
    const [, title, rest] = line.match(/^test (.+?) \.\.\. (.*)/) ?? [];
    if (title && open > 0) {
      const name = title.replace(/ - (should panic|compile( fail)?)$/, "");
      // With --nocapture, what the test prints comes between its name and its result.
      unfinished = { file: name.match(/^(\S+) - /)?.[1] ?? target, name, status: "failed" };
      tests.push(unfinished);
    }
    const result = (rest ?? line).match(/^(ok|FAILED|ignored)(?:$|,| <)/)?.[1];
    if (!unfinished || !result) continue;
    unfinished.status = result === "ok" ? "passed" : result === "FAILED" ? "failed" : "skipped";
    unfinished = null;
  }
  return seen ? { tests, cutShort: open > 0 } : null;
}

export function parseGo(output: readonly string[]): Census | null {
  const lines = output.map((line) =>
    /^\{"(Time|Action)":/.test(line) ? String(jsonTable(line).Output ?? "").trimEnd() : line,
  );
  const tests: Test[] = [];
  const untested: string[] = [];
  let pending: Omit<Test, "file">[] = [];
  let [seen, cutShort, concluded] = [false, false, false];
  const verbose = lines.some((line) => /^(=== RUN|PASS$)/.test(line));
  for (const line of lines) {
    const [, result, name] = line.match(/--- (PASS|FAIL|SKIP): (\S+) \(\d/) ?? [];
    if (name)
      pending.push({
        name: name.replaceAll("/", " > "),
        status: result === "PASS" ? "passed" : result === "FAIL" ? "failed" : "skipped",
      });
    if (line === "PASS") concluded = true;
    // With -cover, Go gives such a package's coverage in place of the remark.
    const bare = line.match(/^(?:\? +)?\t(\S+)\t(?:\[no test files\]|\tcoverage: )/)?.[1];
    if (bare) untested.push(bare);
    const [, verdict, file] = line.match(/^(ok {2}|FAIL)\t(\S+)(?:\t| \[)/) ?? [];
    if (!file) continue;
    const failed = pending.filter((test) => test.status === "failed").map((test) => test.name);
    // A test fails with its subtests, which are reported on their own.
    const isParent = (test: string): boolean => failed.some((other) => other.startsWith(`${test} > `));
    for (const test of pending) tests.push({ file, ...test, ...(isParent(test.name) ? { status: "passed" } : {}) });
    if (verdict === "FAIL" && failed.length === 0) tests.push({ file, name: "", status: "failed" });
    cutShort ||= verbose && verdict !== "FAIL" && !concluded;
    [pending, seen, concluded] = [[], true, false];
  }
  return untested.length > 0 || seen ? { tests, cutShort, untested } : null;
}

export function parseTap(lines: readonly string[]): Census | null {
  if (!lines.some((line) => /^(TAP version \d+|1\.\.\d+)/.test(line))) return null;
  const tests: Test[] = [];
  let [heading, planned, reported] = ["", 0, 0];
  const isTape = lines.some((line) => /^ok \d+ [^-]/.test(line));
  for (const line of lines) {
    planned += Number(line.match(/^1\.\.(\d+)/)?.[1] ?? 0);
    // Tape gives a test's title as a comment, and numbers its assertions.
    if (isTape) heading = line.match(/^# (.+)/)?.[1] ?? heading;
    const [, indent, not, text = ""] = line.match(/^( *)(not )?ok\b(?: \d+| -|$)(?: -)? ?(.*)/) ?? [];
    if (indent === undefined) continue;
    if (indent === "") reported++;
    const [title = "", directive = ""] = text.split(/(?:^|\s)# /);
    const status = /^(skip|todo)/i.test(directive) ? "skipped" : not ? "failed" : "passed";
    tests.push({ file: "", name: [heading, title || "unnamed"].filter(Boolean).join(" > "), status });
  }
  return {
    tests,
    cutShort: planned === 0 ? reported > 0 || !lines.some((line) => line.startsWith("1..")) : reported < planned,
  };
}

/** The unittest module names only the tests that fail. The rest are counted. */
export function parseUnittest(lines: readonly string[]): Census | null {
  const text = lines.join("\n");
  const summaries = [...text.matchAll(/^Ran (\d{1,6}) tests? in [\d.]+s\n+(?:OK|FAILED)(.*)/gm)];
  if (summaries.length === 0) return null;
  const failed = new Set([...text.matchAll(/^(?:FAIL|ERROR): (\S+) \(/gm)].map((match) => match[1] ?? ""));
  const total = summaries.reduce((sum, [, count]) => sum + Number(count), 0);
  const skipped = summaries.reduce((sum, [, , rest]) => sum + Number(rest?.match(/skipped=(\d+)/)?.[1] ?? 0), 0);
  const counted = Array.from(
    { length: total },
    (_, index): Test => ({ file: "", name: COUNTED, status: index < skipped ? "skipped" : "passed" }),
  );
  const failures = [...failed].map((name): Test => ({ file: "", name, status: "failed" }));
  return { tests: [...counted.slice(0, Math.max(0, total - failed.size)), ...failures], cutShort: false };
}
