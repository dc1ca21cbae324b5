import { XMLParser } from "fast-xml-parser";
import type { Test } from "../../ecosystems/census.ts";
import { type Table, table } from "../../ecosystems/manifest.ts";
import { collect } from "../../ecosystems/registry.ts";
import { decodeXml } from "../../ecosystems/xml.ts";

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
    decodeXml(testCase[key]),
  );
  const status = "failure" in testCase || "error" in testCase ? "failed" : "skipped" in testCase ? "skipped" : "passed";
  const [known] = collect(({ census }) => census?.readJunitCase?.({ file, classname, name }));
  return { file: file || classname, name, ...known, status };
}
