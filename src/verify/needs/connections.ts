// Services on loopback, and hosts on the network, that the failing checks could not reach. The sandbox's kernel says
// whether a connection failed. The failure's text only says to what, and in which test.
import type { Need, Plan } from "../../campaign/verification.ts";
import { isListening } from "../../sandbox/forward.ts";
import type { CheckRun } from "../gather/checks.ts";
import { type Clues, failingLines } from "./clues.ts";

const MAX_PORTS = 8;
const FIRST_OPEN_PORT = 1024;
const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1\]?)["')]{0,2}(?::|,? port[ =]|, )(\d{2,5})\b/g;
/** How the system and the runtimes report a failed look-up or a missing route. */
const UNREACHABLE =
  /\b(EAI_AGAIN|ENOTFOUND|ENETUNREACH|UnknownHostException|ERR_NAME_NOT_RESOLVED|fetch failed|tcp: lookup)\b|failure in name resolution|resolve host|Name or service not known|[Nn]etwork is unreachable|(internet|network) connection/;
const HOST =
  /(?:EAI_AGAIN|ENOTFOUND|ENETUNREACH|resolve host:?|host=|UnknownHostException:|tcp: lookup|https?:\/\/) ?['"‘]?((?!localhost|127\.)[\w-]+(?:\.[\w-]+)+)/;

export async function failedConnections(
  { forwardPorts, knownFailures }: Plan,
  runs: readonly CheckRun[],
  { bodies }: Clues,
): Promise<Need[]> {
  const linesWhere = (kind: "refused" | "unroutable"): Clues["bodies"] =>
    runs
      .filter(({ failedConnections }) => failedConnections?.[kind])
      .flatMap((run) => failingLines(run, knownFailures));
  const textsOf = (lines: Clues["bodies"]): string[] =>
    [...lines, ...bodies.filter((body) => lines.some(({ failure }) => failure === body.failure))].map(
      ({ text }) => text,
    );
  const common = { confirmed: false, sensitive: false };
  const needs: Need[] = [];

  const named = textsOf(linesWhere("refused")).flatMap((text) => [...text.matchAll(LOOPBACK_PORT)]);
  for (const port of [...new Set(named.map(([, digits]) => Number(digits)))].slice(0, MAX_PORTS)) {
    // With nothing listening, the test fails for the operator too.
    if (port === 0 || port > 65_535 || forwardPorts.includes(port) || !(await isListening(port))) continue;
    const setting = port < FIRST_OPEN_PORT ? null : { key: "forward_ports" as const, values: [port] };
    needs.push({ ...common, kind: "port", name: String(port), setting });
  }

  const cutOff = linesWhere("unroutable").filter(({ text }) => UNREACHABLE.test(text));
  if (cutOff.length === 0) return needs;
  const [name = ""] = textsOf(cutOff).flatMap((text) => text.match(HOST)?.[1] ?? []);
  const tests = [...new Set(cutOff.flatMap(({ failure }) => failure ?? []))];
  const setting = tests.length > 0 ? { key: "known_failures" as const, values: tests } : null;
  return [...needs, { ...common, kind: "network", name, setting }];
}
