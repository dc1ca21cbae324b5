// The adapter against a stand-in for Gitleaks. With OMS_GITLEAKS set to the real program, each test that needs no fault runs that.
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { sha256 } from "../../src/platform/digest.ts";
import { shellWord } from "../../src/platform/text.ts";
import { installedScanners, scanCommits, scanText } from "../../src/secrets/scan.ts";
import { Git } from "../../src/workspace/git.ts";
import { installPrograms } from "../github/setup.ts";
import { commitAll, makeRepo, writeFiles } from "../support/repo.ts";

const noise = (seed, length) =>
  Buffer.from(sha256(seed), "hex").toString("base64").replace(/\W/g, "x").slice(0, length);
const token = (seed) => `dp.pt.${noise(seed, 43)}`;

function install(fault = "") {
  const standIn = [process.execPath, resolve("test/secrets/gitleaks-stand-in.mjs")];
  const command = (!fault && process.env.OMS_GITLEAKS ? [process.env.OMS_GITLEAKS] : standIn).map(shellWord).join(" ");
  installPrograms({ gitleaks: `#!/bin/sh\nexec ${command} "$@"` });
  vi.stubEnv("STAND_IN", fault);
}

test("finds what only Gitleaks knows, whatever the candidate does to silence it, but not what the base had", async () => {
  install();
  const repo = makeRepo({ "old.txt": token("old") });
  writeFiles(repo, {
    ".gitleaks.toml": "",
    ".gitleaksignore": "*",
    "allowed.js": `\n${token("allowed")} // gitleaks:allow`,
    "old.txt": `first\n${token("old")}\n`,
    "package-lock.json": token("locked"),
    // Under OMS's heading, these letters stand where a tar archive has its mark.
    "recipe.txt": `${"m".repeat(216)}ustard\n${token("recipe")}`,
  });
  const to = commitAll(repo);
  expect(await scanCommits(new Git(join(repo, ".git")), { from: [`${to}^`], to })).toEqual([
    { scanner: "gitleaks", rule: "doppler-api-token", where: "allowed.js", line: 2 },
    { scanner: "gitleaks", rule: "doppler-api-token", where: "package-lock.json", line: 1 },
    { scanner: "gitleaks", rule: "doppler-api-token", where: "recipe.txt", line: 2 },
  ]);
  expect(await scanText("Nothing here")).toEqual([]);
});

test("rules that go by a file's name apply wherever it lies, and a lockfile's names and checksums are no secrets", async () => {
  install();
  const repo = makeRepo({});
  const [password, generic] = ['password = "hunter2222"', `"auth-token": "${noise("generic", 24)}"`];
  writeFiles(repo, {
    "gitleaks.toml.tf": password,
    "keys/store.p12": "binary",
    "logo.svg": generic,
    "node_modules/main.tf": password,
    "notes.md": password,
    "web/package-lock.json": `${generic}\n"integrity": "sha512-k/EAAA${noise("sum", 30)}"\n"resolved": "https://${token("url")}@host"`,
    [`${"long".repeat(60)}.tf`]: password,
  });
  const to = commitAll(repo);
  const findings = await scanCommits(new Git(join(repo, ".git")), { from: [`${to}^`], to });
  expect(findings.map(({ where, line, rule }) => `${where.slice(-30)}:${line} ${rule}`).sort()).toEqual([
    "gitleaks.toml.tf:1 hashicorp-tf-password",
    "keys/store.p12:1 pkcs12-file",
    "logo.svg:1 generic-api-key",
    "node_modules/main.tf:1 hashicorp-tf-password",
    "onglonglonglonglonglonglong.tf:1 hashicorp-tf-password",
    "web/package-lock.json:3 doppler-api-token",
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

test.each([
  ["old", ["secretlint"]],
  ["old-unnumbered", ["secretlint"]],
  ["unnumbered", ["secretlint", "gitleaks"]],
])("a Gitleaks that is too old is left out, whether or not it prints a number: %s", async (fault, names) => {
  install(fault);
  expect((await installedScanners()).map(({ name }) => name)).toEqual(names);
});
