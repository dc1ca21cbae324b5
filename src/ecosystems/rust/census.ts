import type { Census, Test } from "../census.ts";

export function readCargoOutput(lines: readonly string[]): Census | null {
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
      unfinished = { file: name.match(/^(\S+) - /)?.[1] ?? target, name, status: "failed", ...definitionOf(name) };
      tests.push(unfinished);
    }
    const result = (rest ?? line).match(/^(ok|FAILED|ignored)(?:$|,| <)/)?.[1];
    if (!unfinished || !result) continue;
    unfinished.status = result === "ok" ? "passed" : result === "FAILED" ? "failed" : "skipped";
    unfinished = null;
  }
  return seen ? { tests, cutShort: open > 0 } : null;
}

/** For a test inside a module, Cargo names only the crate's root file. A macro may be what defines the test. */
function definitionOf(name: string): Pick<Test, "definition"> {
  const own = name.split("::").at(-1);
  return own === name || name.includes(" ") ? {} : { definition: [`fn ${own}(`, `(${own},`] };
}
