// Which engine takes which job.
import type { Lane } from "../replies.ts";
import { type Campaign, partsOf } from "../state.ts";
import type { Attempt } from "../ticket/state.ts";
import type { EngineName } from "./events.ts";

export const CONDUCTOR_ENGINE: EngineName = "claude";
export const REFLECTION_ENGINE: EngineName = "claude";

export const SAME_ENGINE_NOTE =
  "Same engine: OMS went without Codex, so Claude's grade of its own work is not independent.";

const codexIfAny = ({ rules }: Campaign): EngineName => (rules.claudeOnly ? "claude" : "codex");

export const advisorEngine = codexIfAny;

export function workerEngine(campaign: Campaign, lane: Lane): EngineName {
  return lane === "long" ? codexIfAny(campaign) : "claude";
}

/** The engine that did not write the work. A split goal's parts may have both as authors, and then Codex grades. */
export function graderEngine(campaign: Campaign, attempt: Attempt): EngineName {
  const authors = attempt.engine ? [attempt.engine] : partsOf(campaign).map(({ attempts }) => attempts.at(-1)?.engine);
  return authors.includes("claude") ? codexIfAny(campaign) : "claude";
}
