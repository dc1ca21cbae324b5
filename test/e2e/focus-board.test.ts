import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../../src/platform/package.ts";
import { expectCompleted } from "../support/campaign.ts";
import { git, tempFolder } from "../support/repo.ts";
import { playFocusBoard } from "../tools/demo/focus-board.ts";

test("the demo: a React app with real dependencies fails once, is killed, passes, and its report renders", {
  timeout: 600_000,
}, async () => {
  const folder = tempFolder();
  const repo = join(folder, "focus-board");
  const { status, events } = await playFocusBoard(repo);
  expectCompleted(status, "fail/fail", "pass/pass");
  expect(status.tickets[0].attempts[1].proof.unnoticed).toContainEqual(
    expect.objectContaining({ path: "src/Board.jsx", patch: expect.stringContaining("onClick") }),
  );
  expect(events.filter(({ type }) => type === "session.started")).toHaveLength(2);
  expect(git(repo, "diff", "--name-only", "HEAD", status.campaign.branch)).toBe(
    "src/Board.jsx\nsrc/tasks.js\nsrc/tasks.test.js",
  );
  expect(events.findLast(({ type }) => type === "candidate.verified").verification.proof.redGreen).toEqual([
    expect.stringContaining("a third task"),
  ]);

  const report = join(folder, "report.html");
  await execa(process.execPath, [packagePath("dist/oms.cjs"), "status", "--report", report], {
    cwd: repo,
    env: { HOME: folder },
  });
  expect(readFileSync(report, "utf8")).not.toMatch(/<(script|link|img)|(src|href)="(?!#)/);
  const quiet = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  const flags = [
    ...quiet,
    ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
    `--user-data-dir=${join(folder, "browser")}`,
  ];
  const { stdout: page } = await execa("chromium", [...flags, "--dump-dom", `file://${report}`]);
  expect(page.match(/class="bar \w+"/g)).toEqual(['class="bar fail"', 'class="bar pass"']);
  expect(page).toMatch(
    /class="added">\+ {2}if \(!hasRoom[\s\S]*can be finished while Focus is full[\s\S]*The guard ignored[\s\S]*<td>conductor<\/td>/,
  );
});
