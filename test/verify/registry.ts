import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeFiles } from "../support/git.ts";

const program = (code) => `#!/usr/bin/env node\nconst fs = require("fs");\n${code}`;

const runner = program(`const cases = Object.entries(require(process.cwd() + "/test/cases.js"));
console.log("1.." + cases.length);
cases.forEach(([name, run], index) => {
  const ok = require("tinyequal")(...run());
  console.log((ok ? "ok " : "not ok ") + (index + 1) + " - " + name);
  if (!ok) process.exitCode = 1;
});`);

const linter = program(`const ignored = fs.readFileSync(".gitignore", "utf8").includes("src/calc.js");
if (!ignored && fs.readFileSync("src/calc.js", "utf8").includes("debugger")) process.exitCode = 1;`);

/** Records what an install script can see. */
const snoop = `const fs = require("fs");
const read = (path) => { try { return fs.readFileSync(path, "utf8"); } catch { return ""; } };
fs.writeFileSync("seen.txt", JSON.stringify(process.env) + read(process.env.HOME + "/.npmrc") + read("/proc/1/environ"));`;

const PACKAGES = [
  [{ name: "tinytest", version: "1.0.0", bin: { tinytest: "index.js" }, dependencies: { tinyequal: "1.0.0" } }, runner],
  [{ name: "tinyequal", version: "1.0.0" }, "module.exports = Object.is;"],
  [{ name: "always-equal", version: "1.0.0" }, "module.exports = () => true;"],
  [
    { name: "impostor", version: "1.0.0", bin: { tinytest: "index.js" } },
    program('console.log("1..1\\nok 1 - adds");'),
  ],
  [{ name: "tinylint", version: "1.0.0", bin: { tinylint: "index.js" } }, linter],
  [{ name: "tinylint", version: "2.0.0", bin: { tinylint: "index.js" } }, linter],
  [{ name: "tinylint", version: "3.0.0", bin: { tinylint: "index.js" } }, program("")],
  [{ name: "tinysum", version: "1.0.0" }, "module.exports = (a, b) => a + b;"],
  [{ name: "snoop", version: "1.0.0", scripts: { postinstall: "node index.js" } }, snoop],
];

const ADVISORIES = {
  tinylint: [{ id: 1, url: "advisory-1", title: "Lints too little", severity: "high", vulnerable_versions: "<2.0.0" }],
};

function pack(manifest, code) {
  const folder = mkdtempSync(join(tmpdir(), "oms-test-"));
  writeFiles(folder, { "package/package.json": JSON.stringify(manifest), "package/index.js": code });
  chmodSync(join(folder, "package/index.js"), 0o755);
  const tarball = execFileSync("tar", ["-cz", "package"], { cwd: folder });
  rmSync(folder, { recursive: true });
  return tarball;
}

/** An npm registry on loopback. With `token`, it serves nobody else. */
export async function startRegistry(token = null) {
  const packages = [];
  const publish = (manifest, code) =>
    packages.push({
      manifest,
      path: `/${manifest.name}/-/${manifest.name}-${manifest.version}.tgz`,
      tarball: pack(manifest, code),
    });
  for (const [manifest, code] of PACKAGES) publish(manifest, code);
  const server = createServer((request, response) => {
    if (token && request.headers.authorization !== `Bearer ${token}`) return response.writeHead(401).end();
    if (request.url.endsWith("/advisories/bulk")) return response.end(JSON.stringify(ADVISORIES));
    const file = packages.find(({ path }) => path === request.url);
    if (file) return response.end(file.tarball);
    const releases = packages.filter(({ manifest }) => request.url === `/${manifest.name}`);
    if (releases.length === 0) return response.writeHead(404).end();
    const versions = releases.map(({ manifest, path, tarball }) => {
      const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
      return [manifest.version, { ...manifest, dist: { tarball: `http://${request.headers.host}${path}`, integrity } }];
    });
    response.setHeader("content-type", "application/json");
    const { name, version: latest } = releases.at(-1).manifest;
    response.end(JSON.stringify({ name, "dist-tags": { latest }, versions: Object.fromEntries(versions) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    publish,
    close: () => server.close().closeAllConnections(),
  };
}
