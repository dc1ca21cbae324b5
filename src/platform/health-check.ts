/** One line of a doctor's report. */
export interface HealthCheck {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  fix: string;
}
