import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** A folder that goes when the test ends. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "oms-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export function git(folder, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  return execFileSync("git", [...identity, ...args], { cwd: folder, encoding: "utf8", stdio: "pipe" }).trimEnd();
}

export function commitAll(folder, message = "Change") {
  git(folder, "add", "-A");
  git(folder, "commit", "-q", "--allow-empty", "--no-verify", "-m", message);
  return git(folder, "rev-parse", "HEAD");
}

/** A repository whose one commit holds `files`. */
export function makeRepo(files, { name = "repo", branch = "main" } = {}) {
  const folder = join(tempFolder(), name);
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "-q", "-b", branch);
  writeFiles(folder, files);
  commitAll(folder, "Start");
  return folder;
}
