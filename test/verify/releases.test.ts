// Unless a lockfile names every version, a new release in the registry changes what an install gets.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { manifest } from "../../fixtures/tamper-zoo/projects.ts";
import { install } from "../../src/ecosystems/node/install.ts";
import { commitAll, makeRepo, tempFolder, writeFiles } from "../support/repo.ts";
import { startRegistry } from "./registry.ts";
import { open, shell, useMachine } from "./support.ts";

useMachine();

const setups = ({ progress }) => progress.filter((line) => line.startsWith("setup:")).length;

async function openUnlocked(others, plan) {
  const registry = await startRegistry();
  onTestFinished(registry.close);
  vi.stubEnv("npm_config_registry", registry.url);
  const scripts = { test: `node -e 'require("assert").equal(require("tinysum")(1, 2), 3)'` };
  const files = { "package.json": manifest({ scripts, dependencies: { tinysum: "^1.0.0" } }) };
  return { registry, subject: await open(makeRepo({ ...files, ...others }), { plan }) };
}

test("an npm install serves until a dependency has a new release, and the last one serves while the registry is down", async () => {
  const { registry, subject } = await openUnlocked({ ".npmrc": "package-lock=false\n" });
  expect((await subject.review()).verdict).toBe("pass");
  expect((await subject.review()).verdict).toBe("pass");
  expect(setups(subject)).toBe(1);

  registry.publish({ name: "tinysum", version: "1.1.0" }, "module.exports = () => 0;");
  expect(await subject.review()).toMatchObject({ verdict: "ask", problems: [expect.stringContaining("still fails")] });
  expect(setups(subject)).toBe(2);

  registry.close();
  expect(await subject.review()).toMatchObject({
    verdict: "ask",
    caveats: expect.arrayContaining([expect.stringContaining("installed earlier today")]),
  });
});

test.each([
  ["lacks a dependency", "npm install", "echo '{}' > package-lock.json"],
  ["the install ignores", "npm install --no-package-lock", "npm install --package-lock-only"],
])("a lockfile that %s does not hide a new release", async (_, setup, lock) => {
  const { registry, subject: unlocked } = await openUnlocked({});
  await unlocked.sh(lock);
  const subject = await open(unlocked.repo, { plan: { setup } });
  expect((await subject.review()).verdict).toBe("pass");
  registry.publish({ name: "tinysum", version: "1.1.0" }, "module.exports = () => 0;");
  expect((await subject.review()).verdict).toBe("ask");
});

test("a lockfile that names every version is looked at once", async () => {
  const { subject } = await openUnlocked({}, { setup: "npm install" });
  await subject.sh("npm install --package-lock-only");
  const base = commitAll(subject.repo);
  for (const _ of [1, 2]) await subject.verifier.baseline(base);
  expect(subject.progress.filter((line) => line.includes("new releases"))).toHaveLength(1);
});

test("npm is asked with those options of the install that decide what it chooses", () => {
  const given = { manifests: new Map(), command: "npm install --git=sh --legacy-peer-deps --no-save" };
  expect(install.installers[0].resolution(given).command).toMatch(
    /npm install --ignore-scripts --package-lock-only --legacy-peer-deps$/,
  );
});

test("a pip install serves until a dependency has a new release", async () => {
  const registry = await startWheelIndex();
  const subject = await open(
    makeRepo({
      "requirements.txt": `--index-url ${registry.url}\nlib\n`,
      "test_lib.py": "import lib\ndef test_lib():\n    assert lib.N == 1\n",
    }),
    { plan: { forwardPorts: [registry.port] } },
  );
  await registry.publish(1);
  expect((await subject.review()).verdict).toBe("pass");
  await registry.publish(2);
  expect((await subject.review()).verdict).toBe("ask");
  await subject.verifier.baseline(subject.base);
  expect(setups(subject)).toBe(2);
});

/** An index on loopback with one package, whose module holds its own version. */
async function startWheelIndex() {
  const folder = tempFolder();
  const server = createServer(({ url }, response) => {
    if (url.endsWith(".whl")) return response.end(readFileSync(join(folder, basename(url))));
    if (url !== "/lib/") return response.writeHead(404).end();
    const links = readdirSync(folder).map((name) => `<a href="${name}">${name}</a>`);
    response.writeHead(200, { "content-type": "text/html" }).end(links.join(""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const publish = (version) => {
    const source = tempFolder();
    writeFiles(source, {
      "lib.py": `N = ${version}\n`,
      [`lib-${version}.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: lib\nVersion: ${version}\n`,
      [`lib-${version}.dist-info/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      [`lib-${version}.dist-info/RECORD`]: "",
    });
    return shell(source, `python3 -m zipfile -c ${folder}/lib-${version}-py3-none-any.whl *`);
  };
  const { port } = server.address();
  return { url: `http://127.0.0.1:${port}/`, port, publish };
}
