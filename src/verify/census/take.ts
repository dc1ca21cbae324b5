import { basename, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Plan } from "../../campaign/verification.ts";
import { entriesOf, readPlainFile, removeFolder, statsOf, walk } from "../../platform/folders.ts";
import { packagePath } from "../../platform/package.ts";
import { shellWord } from "../../platform/text.ts";
import type { Outcome } from "../../sandbox/sandbox.ts";
import type { Workbench } from "../workbench.ts";
import { type Census, stableName, type Test } from "./census.ts";
import { parseCargo, parseGo, parseTap, parseUnittest } from "./output.ts";
import { parseJsonReport, parseJunit } from "./reports.ts";

const REPORTER_CLASH = "must match the number of specified '--test-reporter-destination'";
const PYTEST_INTERRUPTED = /^!+ _pytest\.outcomes\.Exit|^=+ test session starts =+$(?![\s\S]*^=* ?.* in [\d.]+s)/m;

/** Runs a check as written. Runners are asked for their reports through the environment. Null where none gave one. */
export async function runWithCensus(
  bench: Workbench,
  check: Plan["checks"][number],
): Promise<Outcome & { census: Census | null }> {
  const run = async (hasOwnReporter: boolean): Promise<Outcome> => {
    for (const { name } of entriesOf(bench.places.reports)) await removeFolder(join(bench.places.reports, name));
    return bench.run(check.run, {
      env: reportingEnv(bench, hasOwnReporter),

      timeoutSeconds: check.timeoutSeconds,
    });
  };
  const before = junitFiles(bench);
  let outcome = await run(false);
  // Node lets a lone reporter omit its destination, but not once ours is beside it. It says so before any test runs.
  if (outcome.exit !== 0 && outcome.output.includes(REPORTER_CLASH)) outcome = await run(true);

  const output = stripVTControlCharacters(outcome.output);
  const lines = output.split(/\r?\n/);
  const reports = readReports(bench.places.reports);
  const interrupted = PYTEST_INTERRUPTED.test(output) ? { tests: [], cutShort: true } : null;
  const known = merge([reports, interrupted, parseCargo(lines), parseGo(lines)]);
  const written = (): Test[] =>
    [...junitFiles(bench)]
      .filter(([path, time]) => before.get(path) !== time)
      .flatMap(([path]) => parseJunit(readPlainFile(path) ?? "") ?? []);
  const census = known?.tests.length
    ? known
    : merge([known, parseTap(lines) ?? parseUnittest(lines) ?? censusOf(written())]);
  const local = (text: string): string => text.replace(/^file:\/\//, "").replaceAll(`${bench.inside.work}/`, "");
  const tests =
    census?.tests.map(({ file, name, status }) => ({ file: local(file), name: stableName(local(name)), status })) ?? [];
  return { ...outcome, census: census && { ...census, tests } };
}

function reportingEnv({ env, inside }: Workbench, hasOwnReporter: boolean): Record<string, string> {
  const tool = (name: string): string => JSON.stringify(packagePath("config/verify", name));
  const after = (name: string, ...words: string[]): string => [env[name] ?? "", ...words].join(" ").trim();
  const reporter = `--test-reporter=${tool("node-reporter.cjs")} --test-reporter-destination=stderr`;
  const junit = shellWord(`--junitxml=${join(inside.reports, "pytest.xml")}`);
  return {
    OMS_REPORTS: inside.reports,
    OMS_ROOT: inside.work,
    OMS_NODE_OPTIONS: env.NODE_OPTIONS ?? "",
    NODE_OPTIONS: after(
      "NODE_OPTIONS",
      `--require ${tool("census.cjs")}`,
      reporter,
      hasOwnReporter ? "" : "--test-reporter=spec",
      "--test-reporter-destination=stdout",
    ),
    PYTEST_ADDOPTS: after("PYTEST_ADDOPTS", junit, "-o junit_family=xunit1 --continue-on-collection-errors"),
    GOFLAGS: after("GOFLAGS", "-v -count=1"),
  };
}

function readReports(folder: string): Census | null {
  const names = entriesOf(folder).map(({ name }) => name);
  const parsed = new Map(
    names.map((name) => {
      const text = readPlainFile(join(folder, name)) ?? "";
      return [name, name.endsWith(".json") ? parseJsonReport(text) : parseJunit(text)];
    }),
  );
  const cutShort = names.some((name) => name.endsWith(".started") && !parsed.get(name.replace(/started$/, "json")));
  return names.length > 0 ? { tests: [...parsed.values()].flatMap((tests) => tests ?? []), cutShort } : null;
}

/** Untracked XML files where runners put their reports, with the time at which each was written. */
function junitFiles({ places, tree }: Workbench): Map<string, number> {
  const paths = walk(places.work, (path) => !/^(\.git|node_modules|\.venv|debug|release)$/.test(basename(path)));
  const reports = paths.filter(
    (path) => /(junit|report|result|(^|\/)TEST-).*\.xml$/i.test(path) && !tree.files.has(path),
  );
  return new Map(reports.map((path) => join(places.work, path)).map((path) => [path, statsOf(path)?.mtimeMs ?? 0]));
}

function censusOf(tests: Test[]): Census | null {
  return tests.length > 0 ? { tests, cutShort: false } : null;
}

function merge(parts: readonly (Census | null)[]): Census | null {
  const found = parts.filter((part) => part !== null);
  return found.length > 0
    ? {
        tests: found.flatMap(({ tests }) => tests),
        cutShort: found.some(({ cutShort }) => cutShort),
        untested: found.flatMap(({ untested }) => untested ?? []),
      }
    : null;
}
