import { join } from "node:path";
import { expect, test } from "vitest";
import { reachOf } from "../../../src/verify/proof/unrelated.ts";
import { Git } from "../../../src/workspace/git.ts";
import { Tree } from "../../../src/workspace/tree.ts";
import { git, initRepo } from "../../support/git.ts";
import { useMachine } from "../support.ts";

const machine = useMachine();

async function unrelatedIn(name, files) {
  const repo = initRepo(join(machine.folder, name), {
    "package.json": JSON.stringify({ devDependencies: { vitest: "3", execa: "9" } }),
    "src/changed.js": "export const a = 1;\n",
    "src/user.js": 'export * from "./changed.js";\n',
    "src/other.js": 'import { join } from "node:path";\n',
    "test/other.test.js": 'import "vitest";\nimport "../src/other.js";\n',
    ...files,
  });
  const tree = await Tree.read(new Git(join(repo, ".git")), git(repo, "rev-parse", "HEAD").trim());
  const testFiles = tree.paths.filter((path) => path.endsWith(".test.js"));
  return [
    ...(await reachOf(tree, new Set(["src/changed.js"]), testFiles, (path) => path.startsWith("test/"))).unrelated,
  ];
}

test("a test file is left out only when its imports show all that it can run", async () => {
  const related = {
    "test/indirect.test.js": 'import "../src/user.js";\n',
    "test/computed.test.js": "await import(process.env.NAME);\n",
    "test/alias.test.js": 'import "app/thing";\n',
    "test/built.test.js": 'import "../dist/index.js";\n',
    "test/reads.test.js": 'import "node:fs";\n',
    "test/spawns.test.js": 'import "execa";\n',
    "test/actual.test.js": 'await vi.importActual("../src/changed.js");\n',
  };
  expect(await unrelatedIn("files", related)).toEqual(["test/other.test.js"]);
  expect(await unrelatedIn("set-up", { "test/before.js": 'import "../src/user.js";\n' })).toEqual([]);
});
