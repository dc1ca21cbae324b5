import { OmsError } from "../platform/errors.ts";
import { printable } from "../platform/text.ts";

/** An operating error is told in its own words. Only a bug gets a stack trace. */
export function describeFailure(error: unknown): string {
  if (error instanceof OmsError) return printable(error.message);
  if (error instanceof Error && "syscall" in error) return `${error.message}\nFix that, then try again.`;
  return `OMS hit a bug. Please report it, with this:\n${error instanceof Error ? error.stack : error}`;
}
