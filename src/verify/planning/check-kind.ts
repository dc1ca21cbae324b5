import type { Check, CheckKind } from "../../campaign/verification.ts";

/** In order, so that "test:types" checks types and "build-and-test" tests. */
const NAMES: [CheckKind, RegExp][] = [
  ["types", /(^|[^a-z])(types?|type-?check|tsc)$/i],
  ["lint", /(lint|format|fmt|style|vet)$/i],
  ["test", /test|spec/i],
  ["lint", /lint|format|fmt/i],
  ["build", /build|compile/i],
];

/** A check whose name says nothing is taken for the tests. */
export function kindOf({ kind, name }: Pick<Check, "kind" | "name">): CheckKind {
  return kind ?? NAMES.find(([, pattern]) => pattern.test(name))?.[0] ?? "test";
}
