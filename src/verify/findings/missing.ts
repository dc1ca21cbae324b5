// Which of the tests that ran before did not run now.
import { COUNTED, keyOf, type Test } from "../../ecosystems/census.ts";
import type { ExpectedTest } from "./evidence.ts";

interface Missing {
  missing: { test: Test; kind: "test_missing" | "test_skipped" }[];
  /** The files in which a test of another name was taken for one that is missing. */
  renamedIn: string[];
}

/** `known` are all the tests that ran before, required or not. Only a test that is new can stand in for another. */
export function missingTests(
  tests: readonly Test[],
  required: readonly ExpectedTest[],
  known: readonly Test[],
): Missing {
  const ran = new Map<string, number>();
  for (const test of tests) if (test.status !== "skipped") ran.set(keyOf(test), (ran.get(keyOf(test)) ?? 0) + 1);
  const take = (test: Test): boolean => {
    const left = ran.get(keyOf(test)) ?? 0;
    ran.set(keyOf(test), left - 1);
    return left > 0;
  };
  const skipped = new Set(tests.filter(({ status }) => status === "skipped").map(keyOf));
  const filesThatRan = new Set(tests.filter(({ status }) => status !== "skipped").map(({ file }) => file));
  const unmatched = required.filter(
    (test) => test.status !== "skipped" && !(test.name ? take(test) : filesThatRan.has(test.file)),
  );
  const knownKeys = new Set(known.map(keyOf));
  const spare = tests.filter(
    (test) => test.status === "passed" && (!knownKeys.has(keyOf(test)) || test.name === COUNTED),
  );

  const renamedIn = new Set<string>();
  const missing = unmatched.flatMap((test): Missing["missing"] => {
    if (skipped.has(keyOf(test)) && test.name !== COUNTED) return [{ test, kind: "test_skipped" }];
    const index = spare.findIndex((other) => other.file === test.file && standsIn(other, test) && take(other));
    if (index < 0) return [{ test, kind: "test_missing" }];
    if (spare.splice(index, 1)[0]?.name !== COUNTED) renamedIn.add(test.file);
    return [];
  });
  return { missing, renamedIn: [...renamedIn] };
}

function standsIn(other: Test, test: ExpectedTest): boolean {
  // Such a runner names only its failures, so a test that was fixed comes back without its name.
  if (other.name === COUNTED) return test.status === "failed";
  const shape = (name: string): string => name.replace(/[\w.-]+/g, (word) => (/\d/.test(word) ? "#" : word));
  return test.name !== "" && test.isComputed && (test.file !== "" || shape(other.name) === shape(test.name));
}
