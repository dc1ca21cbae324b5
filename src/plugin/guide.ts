// How a reply tells the model where the session stands, and ends in its next step.
import { guidance } from "./content.ts";
import type { Host } from "./hosts/host.ts";
import { describeProgress } from "./session/describe.ts";
import { nextStep } from "./session/next.ts";
import type { Session } from "./session/state.ts";

export const paragraphs = (...parts: (string | false | null | undefined)[]): string =>
  parts.filter(Boolean).join("\n\n");

export function describeNext(host: Host, session: Session): string {
  const { kind, values = {} } = nextStep(session);
  const call = host.agentCall(String(values.reviewer));
  return `Next: ${guidance(host, `next-${kind}`, { ...values, call })}`;
}

export function describeStage(host: Host, session: Session): string {
  const team = session.teamName && nextStep(session).kind === "work" && guidance(host, "team");
  return paragraphs(`[OMS] Stage: ${session.stage}, turn ${session.turnCount}\n${describeProgress(session)}`, team);
}
