import type { Test } from "../../ecosystems/census.ts";
import type { Table } from "../../ecosystems/manifest.ts";
import { collect } from "../../ecosystems/registry.ts";
import { decodeXml, elements, xmlTable } from "../../ecosystems/xml.ts";

/** Null when `text` is no JUnit report. */
export function parseJunit(text: string): Test[] | null {
  return /<testsuites?\b/.test(text) ? casesIn(xmlTable(text)) : null;
}

function casesIn(node: Table): Test[] {
  const suites = [...elements(node, "testsuites"), ...elements(node, "testsuite")];
  return [...elements(node, "testcase").map(testOf), ...suites.flatMap(casesIn)];
}

function testOf(testCase: Table): Test {
  const [file = "", classname = "", name = ""] = ["@file", "@classname", "@name"].map((key) =>
    decodeXml(testCase[key]),
  );
  const status = "failure" in testCase || "error" in testCase ? "failed" : "skipped" in testCase ? "skipped" : "passed";
  const [known] = collect(({ census }) => census?.readJunitCase?.({ file, classname, name }));
  return { file: file || classname, name, ...known, status };
}
