import { messageOf, OmsError } from "./errors.ts";

/** One line of a doctor's report. */
export interface HealthCheck {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  fix: string;
}

export function passedCheck(name: string, detail: string): HealthCheck {
  return { name, status: "ok", detail, fix: "" };
}

/** `fix` is for an error that does not bring its own. */
export function failedCheck(name: string, error: unknown, fix: string): HealthCheck {
  const known = error instanceof OmsError ? error : { problem: messageOf(error), fix };
  return { name, status: "fail", detail: known.problem, fix: known.fix };
}
