// Services on loopback, and hosts on the network, that the failing checks could not reach.
import { isListening } from "../../sandbox/forward.ts";
import type { Context } from "../context.ts";
import type { Clues } from "./clues.ts";
import type { Suspect } from "./suspect.ts";

const MAX_PORTS = 8;
const FIRST_OPEN_PORT = 1024;
const REFUSED =
  /ECONNREFUSED|connection ?refused|(could ?n[o']t|can't|cannot|unable to|failed to) connect|connection to .* failed/i;
const LOOPBACK_PORT = /(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1\]?)["')]{0,2}(?::|,? port[ =]|, )(\d{2,5})\b/g;
const UNREACHABLE =
  /EAI_AGAIN|ENOTFOUND|ENETUNREACH|failure in name resolution|(could ?n[o']t|failed to|unable to) (resolve host|lookup address)|Name or service not known|Network is unreachable|UnknownHostException|dial tcp: lookup|ERR_(NAME_NOT_RESOLVED|INTERNET_DISCONNECTED)|\b(no|an|your) (internet|network) connection/i;
const HOST =
  /(?:EAI_AGAIN|ENOTFOUND|ENETUNREACH|resolve host:?|host address|host=|UnknownHostException:|tcp: lookup|connection to|https?:\/\/) ?['"‘]?((?!localhost|127\.)[\w-]+(?:\.[\w-]+)+)/;
/** Says that a connection failed, and may not say to what. */
const VAGUE = new RegExp(`fetch failed|${REFUSED.source}`, "i");

export async function suspectConnections({ plan }: Context, { lines, bodies, sources }: Clues): Promise<Suspect[]> {
  const portsIn = (texts: readonly { text: string }[]): number[] =>
    [...new Set(texts.flatMap(({ text }) => [...text.matchAll(LOOPBACK_PORT)].map(([, port]) => Number(port))))]
      .filter((port) => port > 0 && port < 65_536 && !plan.forwardPorts.includes(port))
      .slice(0, MAX_PORTS);
  // A failed look-up may name the resolver's port, which is no service of the tests'.
  const refused = portsIn(lines.filter(({ text }) => REFUSED.test(text) && !UNREACHABLE.test(text)));
  const ports: number[] = [];
  // With nothing listening, the test fails for the operator too.
  for (const port of refused) if (await isListening(port)) ports.push(port);

  const cutOff = lines.filter(({ text }) => UNREACHABLE.test(text));
  const vague = lines.filter(({ text }) => refused.length + cutOff.length === 0 && VAGUE.test(text));
  const bodiesOf = (told: Clues["lines"]): Clues["bodies"] =>
    bodies.filter((body) => told.some(({ failure }) => failure === body.failure));
  // A port that only the source names is not probed. Code that starts a server of its own is not missing one.
  if (!sources.some((text) => /\b(listen|bind|serve)\w*\(/i.test(text))) ports.push(...portsIn(bodiesOf(vague)));

  const calls = [
    ...cutOff,
    ...bodiesOf(vague).filter(({ text }) => /(fetch|get|request)\(\W+https?:/i.test(text) && HOST.test(text)),
  ];
  const host = [...calls, ...bodiesOf(cutOff)].flatMap(({ text }) => text.match(HOST)?.[1] ?? [])[0] ?? "";
  const tests = [...new Set(calls.flatMap(({ failure }) => failure ?? []))];
  const common = { named: "log", isSafe: false, sensitive: false } as const;
  const suspects = ports.map((port): Suspect => {
    const setting = port < FIRST_OPEN_PORT ? null : { key: "forward_ports" as const, values: [port] };
    return { ...common, kind: "port", name: String(port), setting };
  });
  if (calls.length === 0) return suspects;
  const setting = tests.length > 0 ? { key: "known_failures" as const, values: tests } : null;
  return [...suspects, { ...common, kind: "network", name: host, setting }];
}
