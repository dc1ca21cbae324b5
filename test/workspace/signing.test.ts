import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Git } from "../../src/workspace/git.ts";
import { signsCommits } from "../../src/workspace/signing.ts";
import { git, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";

test("a signing key that is missing is found without signing", async () => {
  const repo = makeRepo({ "a.txt": "a" });
  const signsWith = (settings) => {
    for (const [key, value] of Object.entries(settings)) git(repo, "config", key, value);
    return signsCommits(new Git(join(repo, ".git")));
  };
  expect(await signsWith({})).toBe(false);
  await expect(signsWith({ "commit.gpgsign": "yes", "gpg.program": "no-gpg" })).rejects.toThrow(
    "no-gpg is not installed",
  );
  expect(await signsWith({ "gpg.program": "/bin/true" })).toBe(true);
  await expect(signsWith({ "gpg.format": "ssh" })).rejects.toThrow("names no key");
  writeFiles(repo, { key: "private", "key.pub": "ssh-ed25519 AAAA" });
  expect(await signsWith({ "user.signingkey": join(repo, "key.pub") })).toBe(true);
  rmSync(join(repo, "key"));
  await expect(signsWith({})).rejects.toThrow(/no file and no running ssh-agent[\s\S]*commit\.gpgsign false/);
});

test("a key that has expired, or that only certifies, is found too", async () => {
  vi.stubEnv("GNUPGHOME", tempFolder());
  onTestFinished(() => {
    execFileSync("gpgconf", ["--kill", "gpg-agent"]);
    vi.unstubAllEnvs();
  });
  const repo = makeRepo({ "a.txt": "a" });
  git(repo, "config", "commit.gpgsign", "true");
  const signsWith = (name, usage, expiry) => {
    const key = ["--quick-generate-key", `${name}@example.com`, "ed25519", usage, expiry];
    execFileSync("gpg", ["--batch", "--passphrase", "", "--faked-system-time", "20200101T000000", ...key], {
      stdio: "ignore",
    });
    git(repo, "config", "user.signingkey", `${name}@example.com`);
    return signsCommits(new Git(join(repo, ".git")));
  };
  expect(await signsWith("sound", "sign", "never")).toBe(true);
  await expect(signsWith("old", "sign", "1d")).rejects.toThrow("the key of old@example.com has expired");
  await expect(signsWith("primary", "cert", "never")).rejects.toThrow("cannot sign");
});
