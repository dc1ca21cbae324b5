import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { initRepo } from "./git.ts";

export { commitAll, git, writeFiles } from "./git.ts";

/** A folder that goes when the test ends. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "oms-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A repository whose one commit holds `files`. */
export function makeRepo(files, { name = "repo", branch = "main" } = {}) {
  return initRepo(join(tempFolder(), name), files, branch);
}
