import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { install } from "../../src/ecosystems/node/install.ts";
import { tempFolder, writeFiles } from "../support/repo.ts";

test("a lockfile keeps its packages' addresses, though the operator's npm would leave them out", () => {
  const project = { name: "a", dependencies: { b: "1.0.0" } };
  const locked = { version: "1.0.0", resolved: "https://registry.example/b/-/b-1.0.0.tgz", integrity: "sha512-AA==" };
  const files = {
    "package.json": JSON.stringify(project),
    "package-lock.json": JSON.stringify({ lockfileVersion: 3, packages: { "": project, "node_modules/b": locked } }),
    ".npmrc": "omit-lockfile-registry-resolved=true\noffline=true\naudit=false\nregistry=https://registry.example\n",
  };
  const folder = tempFolder();
  writeFiles(folder, files);
  execSync(install.installers[0].relock(new Map(Object.entries(files))), { cwd: folder });
  expect(readFileSync(join(folder, "package-lock.json"), "utf8")).toContain(locked.resolved);
});
