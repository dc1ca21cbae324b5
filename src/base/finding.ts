/** One line of a doctor's report. */
export interface Finding {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
  fix: string;
}
