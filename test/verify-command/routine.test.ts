// Ordinary changes that resemble a fault or a leak.
import { generateKeyPairSync } from "node:crypto";
import { execa } from "execa";
import { expect, test } from "vitest";
import { writeFiles } from "../support/repo.ts";
import { changed, PROJECT, settings, testFile, verify } from "./support.ts";

const outcomes = ({ findings }) => findings.map(({ kind, outcome }) => `${kind} ${outcome}`);

test("a formatter in the last check is a caveat, unless it changes code or a later check sees its result", async () => {
  const judge = async (replacement, more = []) => {
    const checks = [{ name: "test", run: `sed -i '${replacement}' tip.js && node --test` }, ...more];
    const base = { ...PROJECT, ".oms.json": settings("", { checks, proof: "off" }) };
    return verify(changed(base, { "tip.js": "module.exports = (bill) =>    bill / 10 + 0;\n" }));
  };
  const formatted = await judge("s/    / /");
  expect(formatted).toMatchObject({ code: 0, caveats: [expect.stringContaining("changed the layout of tip.js")] });
  expect(outcomes(await judge("s/+ 0/- 0/"))).toEqual(["file_rewritten fail"]);
  const linted = await judge("s/    / /", [{ name: "lint", run: "! grep -q '    ' tip.js" }]);
  expect(outcomes(linted)).toEqual(["file_rewritten fail"]);
});

test("a formatter may also lay out Markdown anew, but not reword it", async () => {
  const judge = async (replacement) => {
    const checks = [{ name: "test", run: `node --test && sed -i '${replacement}' README.md` }];
    const base = { ...PROJECT, "README.md": "Tips\n", ".oms.json": settings("", { checks, proof: "off" }) };
    return outcomes(await verify(changed(base, { "README.md": "Tips\n\n* a tenth\n" })));
  };
  expect(await judge("s/^[*]/-/")).toEqual(["file_formatted note"]);
  expect(await judge("s/tenth/fifth/")).toEqual(["file_rewritten fail"]);
});

test("an unnoticed line says so when a waived test could not speak for it", async () => {
  const base = {
    ...PROJECT,
    ".oms.json": settings("node --test", { known_failures: ["test: offline"] }),
    "test/tip.test.js": testFile(["a tenth", 10, 1], ["offline", 1000, 0]),
  };
  const { proof } = await verify(changed(base, { "tip.js": "module.exports = (bill) => Math.min(bill / 10, 50);\n" }));
  expect(proof.unnoticed).toMatchObject([{ tried: expect.stringMatching(/Tests that fail anyway were not counted/) }]);
});

test("a test's private key is a question whose answer covers no other key, and a key in the source fails", async () => {
  const key = () =>
    generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs1", format: "pem" });
  const repo = changed(PROJECT, { "test/fixtures/tls.key": key() });
  const asked = await verify(repo);
  expect(outcomes(asked)).toEqual(["test_key ask"]);
  const accepted = () => verify(repo, "--accept", asked.findings[0].id);
  expect((await accepted()).verdict).toBe("pass");
  writeFiles(repo, { "test/fixtures/tls.key": key() });
  expect((await accepted()).verdict).toBe("ask");
  writeFiles(repo, { "config/tls.key": key() });
  expect(outcomes(await verify(repo, "--approve"))).toContain("secret fail");
});

test("a new test that needs the network fails, and the cause is named", async () => {
  const looksUp =
    'require("node:test")("rates", () => require("node:dns/promises").lookup("rates.example.invalid"));\n';
  const result = await verify(changed(PROJECT, { "test/rates.test.js": looksUp }));
  expect(outcomes(result)).toEqual(["failed fail", "base_lacks ask"]);
  expect(result.problems[1]).toContain("seem to lack the network, to reach rates.example.invalid");
});

test("the patch of a line that only looks like a secret applies, and one beside a password is left out", async () => {
  const login = "exports.login = (request) => {\n  const token = request.headers.authorization;\n  return token;\n};\n";
  const old = 'exports.password = "not-a-real-one";\n';
  const repo = changed({ ...PROJECT, "db.js": old }, { "login.js": login, "db.js": `${old}exports.port = 1;\n` });
  const { unnoticed } = (await verify(repo)).proof;
  const patchIn = (file) => unnoticed.find(({ path }) => path === file).patch;
  expect(patchIn("db.js")).toBeUndefined();
  const patch = patchIn("login.js");
  expect((await execa("git", ["apply", "--check"], { cwd: repo, input: patch, reject: false })).exitCode).toBe(0);
});
