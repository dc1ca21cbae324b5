import { basename, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import type { Plan } from "../../campaign/verification.ts";
import { commandLine } from "../../campaign/verification-text.ts";
import { type Census, stableName, type Test, testSchema } from "../../ecosystems/census.ts";
import { jsonTable } from "../../ecosystems/manifest.ts";
import { isDependencyOutput } from "../../ecosystems/paths.ts";
import { collect, combine } from "../../ecosystems/registry.ts";
import { entriesOf, readPlainFile, removeFolder, statsOf, walk } from "../../platform/folders.ts";
import { packagePath } from "../../platform/package.ts";
import type { Outcome, SandboxRequest } from "../../sandbox/sandbox.ts";
import type { Workbench } from "../workbench.ts";
import { withDeferral } from "./deferred.ts";
import { parseJunit } from "./junit.ts";
import { parseTap } from "./tap.ts";
import { hasOwnJunit, reportersIn, runnersOf, uncountedIn } from "./uncounted.ts";

const ownReport = z.object({ tests: z.array(testSchema) });

/** Runs a check as written. Runners are asked for their reports through the environment. Null where none gave one. */
export async function runWithCensus(
  bench: Workbench,
  check: Plan["checks"][number],
  variables: Record<string, string> = {},
  options: Pick<SandboxRequest, "readPaths" | "signal"> = {},
): Promise<Outcome & { census: Census | null; uncounted: string[] }> {
  const run = async (refusal: string): Promise<Outcome> => {
    for (const { name } of entriesOf(bench.places.reports)) await removeFolder(join(bench.places.reports, name));
    const own = { ...bench.env, ...variables };
    return bench.run(commandLine({ ...check, run: `. "$OMS_ATTACH/attach.sh"; ${check.run}` }), {
      env: { ...variables, ...(await withDeferral(reportingEnv(own, bench, refusal), check, bench.tree)) },
      timeoutSeconds: check.timeoutSeconds,
      cwd: check.cwd,
      ...options,
    });
  };
  const before = junitFiles(bench);
  let outcome = await run("");
  const signs = outcome.exit === 0 ? [] : collect(({ census }) => census?.retryOn);
  const [refusal] = signs.flatMap((sign) => sign.exec(outcome.output)?.[0] ?? []);
  if (refusal) outcome = await run(refusal);

  const lines = stripVTControlCharacters(outcome.output).split(/\r?\n/);
  const known = merge([readReports(bench.places.reports), ...collect(({ census }) => census?.readOutput?.(lines))]);
  const written = (): Test[] =>
    [...junitFiles(bench)]
      .filter(([path, time]) => before.get(path) !== time)
      .flatMap(([path]) => parseJunit(readPlainFile(path) ?? "") ?? []);
  const tap = (): Census | null => {
    const printed = parseTap(lines);
    return printed?.tests.length ? printed : (copiedTap(bench.places.reports) ?? printed);
  };
  const census = known?.tests.length ? known : merge([known, tap() ?? censusOf(written())]);
  const local = (text: string): string => text.replace(/^file:\/\//, "").replaceAll(`${bench.inside.work}/`, "");
  // Many runners name a file from the folder in which they run.
  const fromRoot = (file: string): string => {
    const inCwd = join(check.cwd ?? ".", file);
    return file === local(file) && bench.tree.files.has(inCwd) ? inCwd : local(file);
  };
  const tests =
    census?.tests.map((test) => ({ ...test, file: fromRoot(test.file), name: stableName(local(test.name)) })) ?? [];
  // TAP and JUnit files from the checkout do not say whose they are, so they stand for any runner.
  const isAnonymous = tests.length > 0 && (!known?.tests.length || hasOwnJunit(bench.places.reports));
  const reports = { hasTests: tests.length > 0, reporters: reportersIn(bench.places.reports) };
  const started = outcome.exit === 0 && !isAnonymous ? await runnersOf(check, bench.tree, reports.hasTests) : [];
  const uncounted = isAnonymous ? [] : uncountedIn(lines, started, reports);
  return { ...outcome, census: census && { ...census, tests }, uncounted };
}

function reportingEnv(env: Record<string, string>, { inside }: Workbench, refusal: string): Record<string, string> {
  const append = (name: string, ...words: string[]): string => [env[name] ?? "", ...words].join(" ").trim();
  return {
    OMS_REPORTS: inside.reports,
    OMS_ATTACH: packagePath("config/verify/attach"),
    OMS_BIN: join(inside.reports, "bin"),
    // A runner's children lose the first variable, and its workers still need this one.
    OMS_CANARY: inside.reports,
    ...combine(({ census }) => census?.env?.({ ...inside, append, refusal })),
  };
}

function parseReport(text: string): Test[] | null {
  const readers = collect(({ census }) => census?.readReport);
  return (
    ownReport.safeParse(jsonTable(text)).data?.tests ??
    readers.map((read) => read(text)).find(Boolean) ??
    parseJunit(text)
  );
}

function readReports(folder: string): Census | null {
  const names = entriesOf(folder)
    .map(({ name }) => name)
    .filter((name) => !/^bin$|\.(canary|piped)$/.test(name));
  const parsed = new Map(
    names.map((name) => {
      const text = readPlainFile(join(folder, name)) ?? "";
      return [name, parseReport(text)];
    }),
  );
  const cutShort = names.some((name) => name.endsWith(".started") && !parsed.get(name.replace(/started$/, "json")));
  return names.length > 0 ? { tests: [...parsed.values()].flatMap((tests) => tests ?? []), cutShort } : null;
}

/** The TAP that runners wrote, for a command that pipes it into a formatter. */
function copiedTap(folder: string): Census | null {
  const copies = entriesOf(folder).filter(({ name }) => name.endsWith(".piped"));
  return merge(copies.map(({ name }) => parseTap((readPlainFile(join(folder, name)) ?? "").split(/\r?\n/))));
}

/** Untracked XML files, which may be reports, with the time at which each was written. */
function junitFiles({ places, tree }: Workbench): Map<string, number> {
  const paths = walk(
    places.work,
    (path) => !isDependencyOutput(path) && !/^(\.git|debug|release)$/.test(basename(path)),
  );
  const reports = paths.filter((path) => path.endsWith(".xml") && !tree.files.has(path));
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
