// What the secret scan shows.
import type { Place } from "../../campaign/verification.ts";
import type { SecretFinding } from "../../secrets/scan.ts";
import type { Evidence } from "./evidence.ts";
import { approval, type Finding, finding } from "./finding.ts";

const placeOf = ({ where, line }: SecretFinding): Place => ({ path: where, line });

export function scanFindings({ secrets: all, testKeys: keys, tree }: Evidence): Finding[] {
  // The scan lists a file that is too large to scan among the secrets, under the scanner "oms".
  const oversized = all.filter(({ scanner }) => scanner === "oms");
  const secrets = all.filter((one) => !oversized.includes(one) && !keys.includes(one));
  // A finding holds no part of a secret, so the tree's id is what keeps a yes from covering another key.
  const inTests = finding({ kind: "test_key", secrets: keys, tree }, { places: keys.map(placeOf) });
  return [
    ...(secrets.length > 0 ? [finding({ kind: "secret", secrets }, { places: secrets.map(placeOf) })] : []),
    ...(keys.length > 0 ? [{ ...inTests, grant: approval(inTests.id) }] : []),
    ...oversized.map(({ rule, where: path }) =>
      finding({ kind: "file_too_large", path, rule }, { places: [{ path, line: null }] }),
    ),
  ];
}
