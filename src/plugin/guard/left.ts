import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import type { GuardView } from "./guard.ts";

/**
 * Whether the session has been left, so that it neither guards nor drives `conversation`. It stays as it is, and any
 * tool that changes it takes it up again.
 */
export function isLeft(
  { stage, updatedAt = "", conversation: own }: Pick<GuardView, "stage" | "updatedAt" | "conversation">,
  conversation: string | null,
): boolean {
  if (own && conversation === own) return false;
  if (own && conversation && stage === "done") return true;
  return Date.now() - Date.parse(updatedAt) > defaults.leftAfterHours * 3_600_000;
}
