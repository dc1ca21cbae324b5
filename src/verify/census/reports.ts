// Parsers for the report files of test runners.
import { XMLParser } from "fast-xml-parser";
import { z } from "zod";
import { jsonTable, type Table, table } from "../../ecosystems/ecosystem.ts";
import { type Test, testSchema } from "./census.ts";

const ownReport = z.object({ tests: z.array(testSchema) });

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

/** The report of OMS's own reporters, or Jest's, which Vitest also writes. Null for anything else. */
export function parseJsonReport(text: string): Test[] | null {
  const json = jsonTable(text);
  const own = ownReport.safeParse(json);
  if (own.success) return own.data.tests;
  return (
    jestReport.safeParse(json).data?.testResults.flatMap(({ name: file, status, assertionResults }) => {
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

/** Null when `text` is no JUnit report. */
export function parseJunit(text: string): Test[] | null {
  if (!/<testsuites?\b/.test(text)) return null;
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    processEntities: false,
    isArray: (name) => /^test(suites?|case)$/.test(name),
  });
  try {
    return casesIn(parser.parse(text));
  } catch {
    return null;
  }
}

function casesIn(node: Table): Test[] {
  const children = (name: string): Table[] => (Array.isArray(node[name]) ? node[name].map(table) : []);
  return [
    ...children("testcase").map(testOf),
    ...[...children("testsuites"), ...children("testsuite")].flatMap(casesIn),
  ];
}

function testOf(testCase: Table): Test {
  const [file = "", classname = "", name = ""] = ["@file", "@classname", "@name"].map((key) =>
    decode(String(testCase[key] ?? "")),
  );
  const status = "failure" in testCase || "error" in testCase ? "failed" : "skipped" in testCase ? "skipped" : "passed";
  if (!/\.(py|rst|txt|md)$/.test(file)) return { file: file || classname, name, status };
  // pytest names a module that it could not collect like a test, with no class name.
  if (!classname) return { file, name: "", status };
  const classes = classname.split(".").filter((part) => /^[A-Z]/.test(part));
  return { file, name: [...classes, name].join(" > "), status };
}

/** The parser's own decoding also expands entities that a document defines, and gives up on large reports. */
function decode(text: string): string {
  const entities: Record<string, string> = { lt: "<", gt: ">", quot: '"', apos: "'", amp: "&" };
  return text.replace(/&(lt|gt|quot|apos|amp);/g, (_, name) => entities[name] ?? "");
}
