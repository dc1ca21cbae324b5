import stringWidth from "string-width";
import { expect, test } from "vitest";
import { drawBoard } from "../../src/status/board.ts";
import { reportHtml } from "../../src/status/report.ts";
import { statusText } from "../../src/status/text.ts";
import { crowded } from "./crowded.ts";

test.each([
  [32, 23],
  [80, 24],
  [200, 50],
])("the board fits %i by %i, with what needs the operator first", async (columns, rows) => {
  const lines = drawBoard((await crowded()).status, 0, { columns, rows, color: false, inSession: true });
  expect(lines).toHaveLength(rows);
  expect(lines.filter((line) => stringWidth(line) > columns || /\p{Cc}/u.test(line))).toEqual([]);
  expect(lines[0]).toContain("NEEDS YOU");
  expect(lines.join("\n")).toMatch(/codex quota resets in 1h30m[\s\S]*ticket-1 +writing +#1 +claude[\s\S]*F2 answer/);
});

test("hostile text stays text in the status and in the report", async () => {
  const { status, journal } = await crowded();
  expect(statusText(status, 0)).not.toMatch(/[^\n\P{Cc}]/u);
  const html = await reportHtml(journal.state().campaign, status.campaign, {}, 0);
  expect(html).toContain("&lt;script&gt;");
  expect(html).not.toContain("<script");
});
