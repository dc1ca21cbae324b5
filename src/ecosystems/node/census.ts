// config/verify/census.cjs is loaded into every Node process of a check, and asks each runner for its report.
import { z } from "zod";
import { packagePath } from "../../platform/package.ts";
import type { Test } from "../census.ts";
import type { CensusSource } from "../ecosystem.ts";
import { jsonTable } from "../manifest.ts";

const jestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      assertionResults: z.array(
        z.object({ ancestorTitles: z.array(z.string()), title: z.string(), status: z.string() }),
      ),
    }),
  ),
});

/** Vitest writes this format too. */
function readJestReport(text: string): Test[] | null {
  return (
    jestReport.safeParse(jsonTable(text)).data?.testResults.flatMap(({ name: file, status, assertionResults }) => {
      const tests = assertionResults.map(
        ({ ancestorTitles, title, status }): Test => ({
          file,
          name: [...ancestorTitles, title].filter(Boolean).join(" > "),
          status: status === "passed" || status === "failed" ? status : "skipped",
        }),
      );
      const broken = status === "failed" && !tests.some((test) => test.status === "failed");
      return broken ? [...tests, { file, name: "", status: "failed" as const }] : tests;
    }) ?? null
  );
}

/** What Node says before version 18.15. */
const NO_REPORTERS = /--test-reporter= is not allowed in NODE_OPTIONS/;
/** Node lets a lone reporter omit its destination, but not once ours is beside it. It says so before any test runs. */
const LONE_REPORTER = /must match the number of specified '--test-reporter-destination'/;

const tool = (name: string): string => JSON.stringify(packagePath("config/verify", name));

export const census: CensusSource = {
  env({ work, append, refusal }) {
    const reporters = [
      `--test-reporter=${tool("node-reporter.cjs")} --test-reporter-destination=stderr`,
      ...(refusal ? [] : ["--test-reporter=spec"]),
      "--test-reporter-destination=stdout",
    ];
    const ours = [`--require ${tool("census.cjs")}`, ...(NO_REPORTERS.test(refusal) ? [] : reporters)].join(" ");
    return {
      // Task runners must pass these variables on, and run the tests in place of replaying their output.
      TURBO_ENV_MODE: "loose",
      TURBO_FORCE: "true",
      NX_SKIP_NX_CACHE: "true",
      NX_DAEMON: "false",
      WIREIT_CACHE: "none",
      OMS_ROOT: work,
      OMS_NODE_OPTIONS: ours,
      NODE_OPTIONS: append("NODE_OPTIONS", ours),
    };
  },
  namesReporters: true,
  runners: {
    Jest: { summary: /\bTest Suites: .*\n.*\bTests: +(\d+ \w+, )+[1-9]\d* total$/m, commands: "jest" },
    Vitest: { summary: /\bTest Files +\d+ \w+.* \(\d+\)$/m, commands: "vitest" },
    Mocha: { summary: /^ {2}[1-9]\d* passing \(\d+m?s?\)$/m, commands: "mocha, _mocha" },
    "node:test": { summary: /^ℹ tests [1-9]/m, commands: "node --test, tsx --test" },
  },
  retryOn: [NO_REPORTERS, LONE_REPORTER],
  replayed:
    /cache hit, (replaying|suppressing) logs|existing outputs match the cache|\[(local|remote) cache\]|Ran \d+ scripts? and skipped [1-9]/,
  readReport: readJestReport,
};
