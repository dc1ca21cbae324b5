// The adapter against a stand-in for Gitleaks. The real program is not run.
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { shellWord } from "../../src/platform/text.ts";
import { installedScanners, scanCommits, scanText } from "../../src/secrets/scan.ts";
import { Git } from "../../src/workspace/git.ts";
import { installPrograms } from "../github/setup.ts";
import { commitAll, makeRepo, writeFiles } from "../support/repo.ts";

function install(fault = "") {
  const command = [process.execPath, resolve("test/secrets/gitleaks-stand-in.mjs")].map(shellWord).join(" ");
  installPrograms({ gitleaks: `#!/bin/sh\nexec ${command} "$@"` });
  vi.stubEnv("STAND_IN", fault);
}

test("finds what only Gitleaks knows, whatever the candidate does to silence it, but not what the base had", async () => {
  install();
  const repo = makeRepo({ "old.txt": "acme-1\n" });
  writeFiles(repo, {
    ".gitleaks.toml": "",
    ".gitleaksignore": "*",
    "allowed.js": "\nacme-2 // gitleaks:allow",
    "old.txt": "first\nacme-1\n",
    "package-lock.json": "acme-3",
  });
  const to = commitAll(repo);
  expect(await scanCommits(new Git(join(repo, ".git")), { from: [`${to}^`], to })).toEqual([
    { scanner: "gitleaks", rule: "acme-key", where: "allowed.js", line: 2 },
    { scanner: "gitleaks", rule: "acme-key", where: "package-lock.json", line: 1 },
  ]);
  expect(await scanText("Nothing here")).toEqual([]);
});

test("rules that go by a file's name apply wherever it lies, and a lockfile's names and checksums are no secrets", async () => {
  install();
  const repo = makeRepo({});
  const [password, generic] = ['password = "hunter2"', '"csrf-token": "2.0.0-beta.4f9"'];
  writeFiles(repo, {
    "gitleaks.toml.tf": password,
    "keys/store.p12": "binary",
    "logo.svg": generic,
    "node_modules/main.tf": password,
    "notes.md": password,
    "web/package-lock.json": `${generic}\n"integrity": "sha512-k/ACMEq7Zp01Lm+9=="\n"resolved": "https://ACME12345678@host"`,
    [`${"long".repeat(60)}.tf`]: password,
  });
  const to = commitAll(repo);
  const findings = await scanCommits(new Git(join(repo, ".git")), { from: [`${to}^`], to });
  expect(findings.map(({ where, line, rule }) => `${where.slice(-30)}:${line} ${rule}`).sort()).toEqual([
    "gitleaks.toml.tf:1 terraform-password",
    "keys/store.p12:1 pkcs12-file",
    "logo.svg:1 generic-api-key",
    "node_modules/main.tf:1 terraform-password",
    "onglonglonglonglonglonglong.tf:1 terraform-password",
    "web/package-lock.json:3 acme-key",
  ]);
});

test.each([
  ["fails", /unable to load config/],
  ["garbles", /not the JSON/],
  ["skips", /skipped the text/],
])("a Gitleaks that %s is an error, never a clean scan", async (fault, message) => {
  install(fault);
  await expect(scanText("Nothing here")).rejects.toThrow(message);
});

test("a Gitleaks older than 8.30 is left out", async () => {
  install("old");
  expect((await installedScanners()).map(({ name }) => name)).toEqual(["secretlint"]);
});
