import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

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
  git(folder, "-c", "maintenance.auto=false", "commit", "-q", "--allow-empty", "--no-verify", "-m", message);
  return git(folder, "rev-parse", "HEAD");
}

export function initRepo(folder, files, branch = "main") {
  mkdirSync(folder, { recursive: true });
  git(folder, "init", "-q", "-b", branch);
  writeFiles(folder, files);
  commitAll(folder, "Start");
  return folder;
}
