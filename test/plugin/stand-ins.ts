// Stands in for Git and the verifier, in tests of the plugin's own rules. Import it before the rig.
// The first line of answer.txt decides how the checks end.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { sha256 } from "../../src/platform/digest.ts";
import { questionFor } from "../../src/plugin/project/questions.ts";

const trees = new Map();

function keep(files) {
  const id = sha256(JSON.stringify(Object.entries(files).sort()));
  trees.set(id, files);
  return id;
}

class Files {
  constructor(readonly root) {}
  layout = async () => ({ top: this.root, inner: "", repository: null });
  head = async () => null;
  committedTree = async () => null;
  changedSubmodules = async () => [];
  nestedRepositories = async () => [];
  commit = async (tree) => tree;
  has = async (id) => trees.has(id);
  diff = async (from, to) => (await this.changed(from, to)).join("\n");

  async tree() {
    const names = readdirSync(this.root, { withFileTypes: true }).filter((entry) => entry.isFile());
    return keep(Object.fromEntries(names.map(({ name }) => [name, readFileSync(join(this.root, name), "utf8")])));
  }

  async changed(from, to, only?) {
    const [before, after] = [trees.get(from), trees.get(to)];
    return Object.keys({ ...before, ...after }).filter(
      (name) => before[name] !== after[name] && !(only && name in before),
    );
  }

  async withFilesOf(tree, from, paths) {
    const entries = (id, isNamed) => Object.entries(trees.get(id)).filter(([name]) => paths.includes(name) === isNamed);
    return keep(Object.fromEntries([...entries(tree, false), ...entries(from, true)]));
  }
}

async function verifyTree(_project, { consent }, _seal, tree) {
  const [answer] = trees.get(tree)["answer.txt"].split("\n");
  const asked = {
    sealed: consent.unsealed.length === 0 && { unsealed: ["a.test.js"] },
    red: !consent.waived?.length && { waived: ["test: old"] },
  }[answer];
  const passed = answer === "42" || asked === false;
  const blocked = answer === "offline";
  const report = blocked ? "The checks cannot run" : `Verification ${passed ? "passed" : "FAILED"} on ${answer}`;
  return { tree, passed, blocked, sandboxed: true, report, question: asked ? questionFor(asked) : null };
}

vi.mock("../../src/plugin/project/files.ts", () => ({ Files }));
vi.mock("../../src/plugin/project/verification.ts", () => ({ verifyTree }));
vi.mock("../../src/plugin/project/baseline.ts", () => ({ baselineNews: async () => "" }));
