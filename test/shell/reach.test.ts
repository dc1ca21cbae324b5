import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { follow } from "../../src/shell/follow.ts";
import { partsOf } from "../../src/verify/dependencies/steps.ts";
import { reachOf } from "../../src/verify/seal/commands.ts";
import { Git } from "../../src/workspace/git.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { commitAll, makeRepo } from "../support/repo.ts";

const FILES = {
  "package.json": JSON.stringify({
    bin: { calc: "bin/calc.js" },
    scripts: { gate: "./gate.sh", "rule:a": "node rules.js", pass: "env", wired: "wireit" },
    wireit: { wired: { dependencies: ["inner"] }, inner: { command: "./gate.sh" } },
  }),
  "gate.sh": "#!/bin/sh\nexit 0\n",
  "other.sh": "",
  "rules.js": "",
  "calc.py": "",
  "bin/calc.js": "",
  "bin/rules": "#!/usr/bin/env ruby\n",
  "src/sum.js": "",
  "qa/outer.sh": '#!/bin/sh\r\ncd "$(dirname "$0")/.."\r\n. qa/shared\r\n',
  "qa/shared": "node rules.js\n",
  "qa/again.sh": 'again() { "$@" || "$@"; }\nagain "$@"\n',
  "qa/compare.sh": "python3 calc.py > out.txt\ndiff out.txt golden.txt\n",
  "qa/somewhere.sh": '. "$(somewhere)/shared"\n',
  "scripts/bundle.js": 'copy("serve.js"); run("sh gate.sh"); read("src/sum.js");',
  "scripts/serve.js": "",
  "qa/rules.py": "import words\nimport calc\n",
  "qa/words.py": "",
  "qa/spawns.js": 'spawnSync("npm", ["run", "gate"], {}); fail("make it so");',
  "qa/joins.js": 'run(path.join(__dirname, "..", "tools", "own", "c.js"), name.split("."));',
  "qa/joins.py": 'run(Path("tools/own") / "c.js")',
  "qa/lists.js": `for (const name of list("src")) require(\`../tools/\${name}\`);`,
  "tools/a.js": "",
  "tools/b.sh": "",
  "tools/notes.txt": "",
  "tools/own/c.js": "",
  "house/index.js": "",
  "audit.js": 'require("./limits.js"); require("./money.js"); require("./src/sum.js"); require("./shop/b.js");',
  "shop/a.js": "",
  "shop/b.js": "",
  "limits.js": 'require("./deep/more.js");',
  "deep/more.js": "",
  "money.js": 'require("./cents.js");',
  "cents.js": "",
  "test/money.test.js": 'require("../money"); require("../shop/a.js");',
  "test/all.sh": "./other.sh 1 2\npython3 calc.py\n",
  "web/Makefile": "RUN = sh\nall: first\nfirst:\n\t@$(RUN) ../gate.sh\n%.ok:\n\t../other.sh\n",
};

let opened = null;
async function reach(text) {
  const repo = opened ? "" : makeRepo(FILES);
  if (!opened) {
    chmodSync(join(repo, "bin/rules"), 0o755);
    symlinkSync("gate.sh", join(repo, "linked.sh"));
    opened = await Tree.read(new Git(join(repo, ".git")), commitAll(repo));
    // The repository is removed after each test, and the tree keeps what it has read.
    await opened.texts(opened.paths);
  }
  const { files, unfollowed } = await reachOf(opened, [{ folder: ".", text }]);
  return { files: [...files].sort(), unfollowed };
}

test.each([
  "timeout -k 5 10m ./gate.sh",
  "env -u A B=1 nice -n 5 ./gate.sh",
  "env -C qa ../gate.sh",
  "echo a | xargs -I{} ./gate.sh {}",
  "bash -euo pipefail -c 'cd qa && sh ../gate.sh'",
  "npx cross-env A=1 bash gate.sh",
  "npm run -s gate",
  "npm run pass -- ./gate.sh",
  "./gate.sh 2>&1 | tee log",
  "./gate.sh > log",
  "source ./gate.sh",
  "never-heard-of --tries 3 ./gate.sh",
  "never-heard-of /tmp/lock npm run gate",
  "never-heard-of --command='sh gate.sh'",
  "concurrently npm:gate",
  "find src -exec ./gate.sh {} ';'",
  "RUN='sh gate.sh'; $RUN",
  `"\${GATE:-./gate.sh}"`,
  "for one in gat*.sh; do sh $one; done",
  '"$(git rev-parse --show-toplevel)/gate.sh"',
  "PATH=.:$PATH gate.sh",
  "sh <<EOF\n./gate.sh\nEOF",
  "trap ./gate.sh EXIT",
  "./gate.sh | grep -q OK",
  "git bisect run ./gate.sh",
  "npm exec -c 'sh gate.sh'",
  "npm run wired",
  "$npm_execpath run gate",
  "BASH_ENV=gate.sh bash -c true",
  "export BASH_ENV=$PWD/gate.sh; jest",
  "sh < gate.sh",
  "cp gate.sh other.sh /tmp && sh /tmp/gate.sh",
  "copy=$(mktemp); install -m 755 gate.sh $copy; $copy",
  "sed s/a/b/ < gate.sh > made; . ./made",
])("%s seals the script, and nothing else", async (line) => {
  expect(await reach(line)).toEqual({ files: ["gate.sh"], unfollowed: [] });
});

test.each([
  ["sh qa/outer.sh", ["qa/outer.sh", "qa/shared", "rules.js"]],
  ["sh qa/somewhere.sh", ["qa/shared", "qa/somewhere.sh", "rules.js"]],
  ["qa/again.sh ./gate.sh calc.py", ["gate.sh", "qa/again.sh"]],
  ["make -C web", ["gate.sh", "other.sh", "web/Makefile"]],
  ["python3 qa/rules.py", ["qa/rules.py", "qa/words.py"]],
  ["sh test/all.sh", ["test/all.sh"]],
  [`node -e "require('./scripts/serve.js')"`, ["scripts/serve.js"]],
  ["node audit.js", ["audit.js", "deep/more.js", "limits.js"]],
  ["node money.js", ["money.js"]],
  [`node -e "require('./house/index.js')&&require('./money.js')"`, ["house/index.js"]],
  ["node qa/joins.js", ["qa/joins.js", "tools/own/c.js"]],
  ["python3 qa/joins.py", ["qa/joins.py", "tools/own/c.js"]],
  ["node qa/lists.js", ["qa/lists.js", "tools/a.js", "tools/b.sh"]],
  ["node house", ["house/index.js"]],
  ["node < rules.js", ["rules.js"]],
  ["node qa/spawns.js", ["gate.sh", "qa/spawns.js"]],
  ["cp -r qa /tmp/copy && sh /tmp/copy/compare.sh", ["qa/compare.sh"]],
  ["./linked.sh", ["gate.sh", "linked.sh"]],
  ["run-s 'rule:*'", ["rules.js"]],
  ["NODE_OPTIONS='--require ./rules.js' jest", ["rules.js"]],
  ["some-interpreter rules.js", ["rules.js"]],
  ["bin/rules", ["bin/rules"]],
  ["node scripts/bundle.js", ["gate.sh", "scripts/bundle.js", "scripts/serve.js"]],
  ["sh qa/compare.sh", ["qa/compare.sh"]],
  ["node bin/calc.js --help && node src/sum.js && some-linter src/sum.js", []],
  ["shellcheck gate.sh && node --check rules.js && cat other.sh", []],
])("%s seals %j", async (line, files) => {
  expect(await reach(line)).toEqual({ files, unfollowed: [] });
});

test.each([
  "$TOOL --strict",
  "ls | xargs -n1 sh",
  "cat list | sh",
  "cat list | node",
  'eval "$(cat list)"',
  "if true; then",
])("%s cannot be followed, so it is reported and every script is sealed", async (line) => {
  const { files, unfollowed } = await reach(line);
  expect(unfollowed).toHaveLength(1);
  expect(files).toEqual(expect.arrayContaining(["gate.sh", "other.sh", "bin/rules", "scripts/bundle.js"]));
  expect(files).not.toContain("src/sum.js");
});

const inMemory = (files) => ({ has: () => true, read: (path) => files[path] ?? "", paths: Object.keys(files) });

test("each command has the folder in which it runs", () => {
  const text = "(cd a && one); cd b | two; pushd c; three; popd; npm --prefix d test; env -C e four";
  const { calls } = follow([{ folder: ".", text }], inMemory({ "d/package.json": '{"scripts":{"test":"five"}}' }));
  expect(calls.filter(({ inner }) => inner.length === 1).map(({ inner, cwd }) => `${inner} ${cwd}`)).toEqual([
    "one a",
    "two .",
    "three c",
    "popd c",
    "five d",
    "four e",
  ]);
});

test("a script that calls itself ends, and no text makes the reader throw", () => {
  const files = inMemory({ "a.sh": "X=$X. ./a.sh; ./a.sh", "package.json": '{"scripts":{"a":"npm run a"}}' });
  expect(follow([{ folder: ".", text: "npm run a; X= ./a.sh" }], files).calls.length).toBeGreaterThan(2);
  const piece = fc.constantFrom(
    ..."$(){}[]<>|&;'\"`\\\n*?~=# \0/.",
    "cd ",
    "sh -c ",
    "env ",
    "npm run ",
    "x ",
    "for a in ",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 20, size: "max" }), (pieces) => {
      expect(follow([{ folder: ".", text: pieces.join("") }], files).commands).not.toEqual([]);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test.each([
  ["npm ci && (cd web && npm ci) && (cd './a b' && x && y)", [". npm ci", "web npm ci", "a b x && y"]],
  ["(cd web && npm ci)", ["web npm ci"]],
  ["export A=1 && (cd web && npm ci)", [". export A=1 && (cd web && npm ci)"]],
  ["(cd web && npm ci) && npm ci", [". (cd web && npm ci) && npm ci"]],
])("the set-up %s has the parts %j", (setup, parts) => {
  expect(partsOf(setup).map(({ folder, command }) => `${folder} ${command}`)).toEqual(parts);
});
