import { join } from "node:path";
import { expect, test } from "vitest";
import { misnamedSource } from "../../src/verify/seal/misnamed.ts";
import { Git } from "../../src/workspace/git.ts";
import { Tree } from "../../src/workspace/tree.ts";
import { commitAll, makeRepo, writeFiles } from "../support/repo.ts";

const SOURCE = {
  "shop/ab_test.py": "def test_group(user): return 1",
  "src/spec/index.ts": 'export * from "./parser.js";',
  "src/spec/parser.ts": "",
  "src/api.spec.json": "{}",
  "src/commands/test.js": "module.exports = () => 1;",
};
const TESTS = {
  "test/cart.js": 'it("works", () => {});',
  "test/rates.js": "module.exports = [1];",
  "src/test-utils.js": "module.exports = () => 1;",
  "src/test-cart.js": 'require("node:assert")(true);',
  "src/__mocks__/clock.js": "",
  "test.py": "",
};

test("a file named like a test is source when the product imports it, or it plainly tests nothing", async () => {
  const repo = makeRepo({
    ...SOURCE,
    ...TESTS,
    "shop/cart.py": "from shop import ab_test\nimport test",
    "src/main.ts": 'import "./spec"; import api from "./api.spec.json"; import "./__mocks__/clock.js";',
    "scripts/bench.js": 'require("../test/rates.js");',
  });
  const git = new Git(join(repo, ".git"));
  const base = await Tree.read(git, "HEAD");
  writeFiles(repo, { "src/new.js": 'require("../test/rates"); require("./test-port");', "src/test-port.js": "" });
  const paths = [...Object.keys({ ...SOURCE, ...TESTS }), "src/test-port.js"];

  const source = await misnamedSource(base, await Tree.read(git, commitAll(repo)), paths, ["test/cart.js"]);

  expect([...source].sort()).toEqual([...Object.keys(SOURCE), "src/test-port.js"].sort());
});
