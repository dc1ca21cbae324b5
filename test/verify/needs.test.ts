import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { describeNeed, withSupplied } from "../../src/campaign/checks/needs.ts";
import { bubblewrap } from "../../src/sandbox/bubblewrap.ts";
import { unconfined } from "../../src/sandbox/unconfined.ts";
import { SetupFailure } from "../../src/verify/dependencies/install.ts";
import { failedConnections } from "../../src/verify/needs/connections.ts";
import { tempFolder } from "../support/repo.ts";
import { open, openCheck } from "./support.ts";

afterEach(() => vi.unstubAllEnvs());

const SECRET = "hunter2-not-for-logs";
const nodeTests = (tests) =>
  `const { test } = require("node:test"), assert = require("node:assert"), fs = require("node:fs");\n` +
  Object.entries(tests)
    .map(([title, body]) => `test("${title}", async () => {\n  ${body}\n});\n`)
    .join("");

async function diagnosed(run, files, options) {
  const subject = await openCheck(run, { files, ...options });
  const needs = await subject.verifier.diagnose(subject.base);
  const supplied = async () => {
    const again = await open(subject.repo, { plan: withSupplied(subject.plan, needs) });
    return { ...(await again.verifier.baseline(again.base)), logs: [...again.evidence.values()].join("\n") };
  };
  const runs = subject.progress.filter((line) => line.endsWith("test started")).length;
  return {
    needs,
    supplied,
    runs,
    found: needs.map(({ kind, name, confirmed }) => `${kind} ${name}${confirmed ? "" : "?"}`),
  };
}

function homeWith(files) {
  const home = tempFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  vi.stubEnv("HOME", home);
  return home;
}

function connectionsIn(line, seen) {
  const census = { tests: [{ file: "", name: "one", status: "failed" }] };
  const run = { name: "test", log: `not ok one\n${line}`, census, failedConnections: seen };
  return failedConnections({ forwardPorts: [], knownFailures: [] }, [run], { bodies: [] });
}

async function service() {
  const server = createServer((socket) => socket.on("error", () => {}).end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { server, port: server.address().port };
}

test("finds an ignored file and a variable with dummies, and leaves the goal's own red test alone", async () => {
  vi.stubEnv("TILL_CURRENCY", "EUR");
  const { found, supplied } = await diagnosed("node --test", {
    ".gitignore": "*.local.js\n",
    "rates.local.js": "exports.vat = 20;",
    "unused.local.js": "",
    "test/a.test.js": nodeTests({
      rates: `assert.equal(require("../rates.local").vat, 20);`,
      unit: `assert.equal(process.env.TILL_CURRENCY, "EUR");`,
      adds: "assert.equal(1 + 1, 3);",
    }),
  });
  expect(found).toEqual(["file rates.local.js", "variable TILL_CURRENCY"]);
  expect((await supplied()).failures).toEqual(["test: adds"]);
});

test("no experiment gets the operator's variable, file or cache, however plain", async () => {
  vi.stubEnv("TILL_MODE", "plainword");
  homeWith({ ".cache/till/rates": "plainword" });
  const files = { ".gitignore": "rates.txt\n", "rates.txt": "plainword" };
  const check = 'echo "$TILL_MODE"; cat rates.txt ~/.cache/till/rates; exit 1';
  const printed = [];
  const sandbox = {
    ...bubblewrap,
    run: (request) => bubblewrap.run({ ...request, onOutput: (text) => printed.push(text) }),
  };
  expect((await diagnosed(check, files, { sandbox })).found).toHaveLength(3);
  expect(printed.join("")).toContain("oms-placeholder");
  expect(printed.join("")).not.toContain("plainword");
});

test("an ordinary red test raises nothing, whatever its neighbours read and print", async () => {
  const { port } = await service();
  vi.stubEnv("TILL_TOKEN", SECRET);
  vi.stubEnv("TILL_MODE", "fast");
  const { found } = await diagnosed("node --test", {
    ".gitignore": ".env\nnotes.txt\n",
    ".env": "TILL_OTHER=1\n",
    "notes.txt": "",
    "test/a.test.js": nodeTests({
      first: "",
      offline: `console.log("connect ECONNREFUSED 127.0.0.1:${port}", process.env.TILL_TOKEN);`,
      adds: `assert.equal(process.env.TILL_MODE ? 1 : 2, 3);`,
      creates: `require("../not-written-yet.js");`,
    }),
  });
  expect(found).toEqual([]);
});

test("a secret is not handed over to find out, and once passed it is kept from setup and from the logs", async () => {
  vi.stubEnv("TILL_TOKEN", SECRET);
  const check = `echo "got $TILL_TOKEN"; [ "\${#TILL_TOKEN}" = ${SECRET.length} ] || { echo TILL_TOKEN is missing; exit 1; }`;
  const { found, needs, supplied } = await diagnosed(check, {}, { plan: { setup: 'test -z "$TILL_TOKEN"' } });
  expect(found).toEqual(["variable TILL_TOKEN"]);
  expect(describeNeed(needs[0])).toMatch(/"pass_env": \["TILL_TOKEN"\].*may hold a secret/);
  const after = await supplied();
  expect(after).toMatchObject({ failures: [], cannotStart: null, logs: "got [redacted]\n" });
});

test("an ignored .env is named for a variable that it defines", async () => {
  const { found, runs } = await diagnosed("sh check.sh", {
    ".gitignore": ".env\n",
    ".env": `TILL_URL=${SECRET}\n`,
    "check.sh": `[ -f .env ] && . ./.env\n[ "$TILL_URL" ] || echo 'TILL_URL must be set'; exit 1`,
  });
  expect({ found, runs }).toEqual({ found: ["file .env"], runs: 2 });
});

test("build output is never offered as a copy, and an untracked file is no need", async () => {
  const subject = await openCheck("cat dist/index.js new.js", {
    files: { ".gitignore": "dist\n", "dist/index.js": "" },
  });
  writeFileSync(join(subject.repo, "new.js"), "");
  expect(await subject.verifier.diagnose(subject.base)).toMatchObject([
    { kind: "output", name: "dist", setting: null },
  ]);
});

test("a cache in HOME is confirmed and stays read-only, and a store of logins is never offered", async () => {
  homeWith({ ".cache/browsers/one/chrome": "", ".aws/credentials": SECRET });
  const cache = await diagnosed("cat ~/.cache/browsers/one/chrome && ! touch ~/.cache/browsers/new", {});
  expect(cache.found).toEqual(["home .cache/browsers"]);
  const logins = await diagnosed("cat ~/.aws/credentials", {});
  expect(logins).toMatchObject({ needs: [{ name: ".aws", setting: null }] });
});

test.each([
  [{ readHome: ["linked"] }, /overlaps your logins/],
  [{ readHome: ["absent"] }, /does not exist/],
  [{ passEnv: ["TILL_ABSENT"] }, /TILL_ABSENT .* is not set/],
])("%j stops the checks, with its cause", async (plan, message) => {
  const home = homeWith({ ".ssh/id": SECRET });
  symlinkSync(join(home, ".ssh"), join(home, "linked"));
  const { verifier, base } = await openCheck("true", { plan });
  expect((await verifier.baseline(base)).cannotStart).toMatch(message);
});

test("a service on loopback is offered only while it listens, and is not tried", async () => {
  const { server, port } = await service();
  const connects = `await require("node:events").once(require("node:net").connect(${port}, "127.0.0.1"), "close");`;
  const files = { "test/a.test.js": nodeTests({ stores: connects }) };
  const { found, runs, supplied } = await diagnosed("node --test", files);
  expect({ found, runs }).toEqual({ found: [`port ${port}?`], runs: 1 });
  expect((await supplied()).failures).toEqual([]);
  await once(server.close(), "close");
  expect(await connectionsIn(`ECONNREFUSED 127.0.0.1:${port}`, { refused: true })).toEqual([]);
});

test.each([
  'psycopg2.OperationalError: connection to server at "localhost" (127.0.0.1), port PORT failed: Connection refused',
  "dial tcp [::1]:PORT: connect: connection refused",
  "curl: (7) Failed to connect to localhost port PORT after 0 ms",
  "HTTPConnectionPool(host='localhost', port=PORT): Max retries exceeded ([Errno 111] Connection refused)",
  "Error: getaddrinfo EAI_AGAIN rates.example.com",
  "curl: (6) Could not resolve host: rates.example.com",
  "dial tcp: lookup rates.example.com on [::1]:53: read: connection refused",
  "+ warning You don't appear to have an internet connection. Try the --offline flag.",
])("reads %s, if a connection was seen to fail", async (line) => {
  const { port } = await service();
  const [text, isPort] = [line.replace("PORT", port), line.includes("PORT")];
  const need = isPort
    ? { name: String(port), setting: { key: "forward_ports", values: [port] } }
    : { name: line.match(/rates[.\w]+/)?.[0] ?? "", setting: { key: "known_failures", values: ["test: one"] } };
  expect(await connectionsIn(text, { refused: isPort, unroutable: !isPort })).toMatchObject([need]);
  expect(await connectionsIn(text, { refused: false, unroutable: false })).toEqual([]);
});

test("a missing file is not the network, even beside a test that tried it", async () => {
  expect(await connectionsIn("FileNotFoundError: prices.txt", { unroutable: true })).toEqual([]);
});

test("the sandbox sees a look-up that it keeps in", async () => {
  const looksUp = `await require("node:dns/promises").lookup("rates.example.invalid");`;
  const { found } = await diagnosed("node --test", { "test/a.test.js": nodeTests({ looksUp }) });
  expect(found).toEqual(["network rates.example.invalid?"]);
});

test("with no sandbox nothing is run again to find out", async () => {
  const files = { ".gitignore": "rates.txt\n", "rates.txt": "" };
  expect(await diagnosed("cat rates.txt", files, { sandbox: unconfined })).toMatchObject({
    found: ["file rates.txt?"],
    runs: 1,
  });
});

test("reads pytest: an ignored module, and a variable that only the code under test names", async () => {
  vi.stubEnv("TILL_CURRENCY", "EUR");
  const { found } = await diagnosed("/usr/bin/python3 -m pytest", {
    ".gitignore": "local_settings.py\n",
    "shop/__init__.py": "",
    "shop/local_settings.py": "VAT = 20\n",
    "shop/till.py": 'import os\n\ndef unit():\n    return os.environ.get("TILL_CURRENCY", "USD")\n',
    "tests/test_till.py":
      "from shop.till import unit\n\ndef test_unit():\n    assert unit() == 'EUR'\n\ndef test_vat():\n    from shop.local_settings import VAT\n    assert VAT == 20\n",
  });
  expect(found).toEqual(["file shop/local_settings.py", "variable TILL_CURRENCY"]);
});

test.each([
  ["npm error code ECONNREFUSED", /could not reach its registry/],
  ['go: m@v1: Get "https://registry.invalid/m": dial tcp: lookup registry.invalid: no such host', /could not reach/],
  ["[7] Couldn't connect to server (Failed to connect to registry.invalid port 443)", /could not reach/],
  ["npm error code ENOSPC", /disk is full/],
  ["FileNotFoundError: README.md", /Correct the manifests/],
])("a set-up that ends with %s is put down to its cause", (output, advice) => {
  expect(new SetupFailure("install", { exit: 1 }, output).message).toMatch(advice);
});
