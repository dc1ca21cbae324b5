import { expect, test } from "vitest";
import { redact } from "../../src/platform/redact.ts";

test("a short secret is masked wherever it stands by itself, and a longer one anywhere", () => {
  expect(redact("pin=471 (471) 14715 a+b xhunter2x", ["471", "a+b", "hunter2", ""])).toBe(
    "pin=[redacted] ([redacted]) 14715 [redacted] x[redacted]x",
  );
  expect(redact("DB_PASSWORD=pw next")).toBe("DB_PASSWORD=[redacted] next");
});
