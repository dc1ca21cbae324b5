import { delimiter, join } from "node:path";
import { packagePath } from "../../platform/package.ts";
import { shellWord } from "../../platform/text.ts";
import { type Census, countedTests, type Test } from "../census.ts";
import type { CensusSource } from "../ecosystem.ts";

const PYTEST_STARTED = /^=+ test session starts =+$/m;
const PYTEST_INTERRUPTED = /^!+ _pytest\.outcomes\.Exit|^=+ test session starts =+$(?![\s\S]*^=* ?.* in [\d.]+s)/m;
const TEST_FUNCTION = /^[ \t]+(?:async +)?def +(test\w*)/gm;
const SKIP = /^[ \t]+@(?:unittest\.)?skip\b/gm;

/** The unittest module names only the tests that fail. The rest are counted. */
function readUnittest(text: string): Census | null {
  const summaries = [...text.matchAll(/^Ran (\d{1,6}) tests? in [\d.]+s\n+(?:OK|FAILED)(.*)/gm)];
  if (summaries.length === 0) return null;
  const failed = new Set([...text.matchAll(/^(?:FAIL|ERROR): (\S+) \(/gm)].map((match) => match[1] ?? ""));
  const total = summaries.reduce((sum, [, count]) => sum + Number(count), 0);
  const skipped = summaries.reduce((sum, [, , rest]) => sum + Number(rest?.match(/skipped=(\d+)/)?.[1] ?? 0), 0);
  const failures = [...failed].map((name): Test => ({ file: "", name, status: "failed" }));
  return { tests: countedTests(total, skipped, failures), cutShort: false };
}

export const census: CensusSource = {
  env({ reports, append }) {
    const folder = packagePath("config/verify/python");
    const report = shellWord(`--junitxml=${join(reports, "pytest.xml")}`);
    const options = `${report} -o junit_family=xunit1 --continue-on-collection-errors`;
    return {
      // Its sitecustomize holds the canary, and carries these variables through tox.
      OMS_PYTHONPATH: folder,
      PYTHONPATH: [folder, append("PYTHONPATH")].filter(Boolean).join(delimiter),
      OMS_PYTEST_ADDOPTS: options,
      PYTEST_ADDOPTS: append("PYTEST_ADDOPTS", options),
    };
  },
  namesReporters: true,
  runners: {
    pytest: {
      summary: /^(=+ )?(\d+ \w+, )*\d+ (passed|failed)(, \d+ \w+)* in [\d.]+s\b/m,
      commands: "pytest, py.test",
    },
  },
  readOutput(lines) {
    const text = lines.join("\n");
    if (PYTEST_INTERRUPTED.test(text)) return { tests: [], cutShort: true };
    return PYTEST_STARTED.test(text) ? null : readUnittest(text);
  },
  readJunitCase({ file, classname, name }) {
    if (!/\.(py|rst|txt|md)$/.test(file)) return null;
    // pytest names a module that it could not collect like a test, with no class name.
    if (!classname) return { file, name: "" };
    return { file, name: [...classname.split(".").filter((part) => /^[A-Z]/.test(part)), name].join(" > ") };
  },
  countTests: (source, except) =>
    [...source.matchAll(TEST_FUNCTION)].filter(([, name = ""]) => !except.has(name)).length -
    (source.match(SKIP)?.length ?? 0),
};
