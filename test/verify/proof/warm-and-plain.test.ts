// A warm runner must say of each mutant what the plain test command says, run by itself on a clean copy with that one
// mutant applied. OMS_SEEDS=1-20 tries more projects, with more mutants and other ways to start each runner.
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Store } from "../../../src/verify/cache/store.ts";
import { createContext } from "../../../src/verify/context.ts";
import { dependenciesOf } from "../../../src/verify/dependencies/cache.ts";
import { runChecks } from "../../../src/verify/gather/checks.ts";
import { codeOf } from "../../../src/verify/proof/changes.ts";
import { tryMutants } from "../../../src/verify/proof/mutate.ts";
import { applied } from "../../../src/verify/proof/patch.ts";
import { Git } from "../../../src/workspace/git.ts";
import { Tree } from "../../../src/workspace/tree.ts";
import { git, makeRepo, writeFiles } from "../../support/repo.ts";
import { randomFrom, SEEDS } from "../../support/seeds.ts";
import { openCheck, shell, useMachine } from "../support.ts";
import { javascript } from "./projects/javascript.ts";
import { stacks } from "./projects/stacks.ts";

/**
 * For each runner, a function from `{ seed, random }` to a project, `{ files, run, setup?, plainSetup? }`. `run` is the test
 * command. The source marks each mutant as «name|original|replacement». A name that ends in "!" is an endless loop, which
 * the plain command is not asked to sit through.
 */
const RUNNERS = { ...javascript, ...stacks };

const MARK = /«([^|]*)\|([^|]*)\|([^»]*)»/gs;
const unmarked = (text) => text.replace(MARK, "$2");
const machine = useMachine();

function mutantsIn(files) {
  return Object.entries(files).flatMap(([path, marked]) =>
    [...marked.matchAll(MARK)].map(({ index, 1: name, 2: original, 3: text }) => {
      const start = unmarked(marked.slice(0, index)).length;
      return { name, path, start, end: start + original.length, text, how: name };
    }),
  );
}

async function plainResults({ run, setup = "", plainSetup = setup }, files, mutants) {
  const repo = makeRepo(files);
  await shell(repo, plainSetup);
  const results = {};
  for (const mutant of mutants) {
    writeFiles(repo, { [mutant.path]: applied(files[mutant.path], [mutant]) });
    const isGreen = !mutant.name.endsWith("!") && (await shell(repo, run, { reject: false })).exitCode === 0;
    results[mutant.name] = isGreen ? "unnoticed" : "noticed";
    git(repo, "reset", "--hard");
    git(repo, "clean", "-fd");
  }
  return results;
}

async function warmResults({ run, setup = null }, files, mutants) {
  const { repo, base, plan } = await openCheck(run, { files, timeoutSeconds: 300, plan: { setup } });
  const progress = [];
  const options = {
    gitDir: join(repo, ".git"),
    checkout: repo,
    folder: machine.folder,
    plan,
    trust: { grants: { has: () => true } },
    saveEvidence: () => "",
    onProgress: (line) => progress.push(line),
  };
  const codes = {};
  for (const { path } of mutants) codes[path] ??= await codeOf(path, files[path], false);
  const targets = mutants.map((mutant) => {
    const code = codes[mutant.path];
    return { code, lines: [code.lineOf(mutant.start)], mutants: [mutant] };
  });
  const found = await Store.during(machine.folder, async (store) => {
    const tree = await Tree.read(new Git(options.gitDir), base);
    const context = await createContext(options, store, tree);
    const runs = await runChecks(context, "candidate", tree, await dependenciesOf(context, tree, tree));
    expect(runs[0].exit, runs[0].log).toBe(0);
    return tryMutants(context, { tree, base: tree, runs }, targets);
  });
  const results = [...found].map(([{ mutants }, { kind, reason }]) => [mutants[0].name, reason ?? kind]);
  return { results: Object.fromEntries(results), progress: progress.join("\n") };
}

describe.each(Object.keys(RUNNERS))("%s", (runner) => {
  test.each(SEEDS)("the warm path agrees with the plain command on every mutant: seed %i", async (seed) => {
    const project = RUNNERS[runner]({ seed, random: randomFrom(Math.imul(seed, 2654435761)) });
    const files = Object.fromEntries(Object.entries(project.files).map(([path, text]) => [path, unmarked(text)]));
    const mutants = mutantsIn(project.files);
    const [plain, warm] = await Promise.all([
      plainResults(project, files, mutants),
      warmResults(project, files, mutants),
    ]);
    expect(new Set(Object.values(plain))).toEqual(new Set(["noticed", "unnoticed"]));
    expect(warm.results, warm.progress).toEqual(plain);
    // The two would also agree if the warm runner had not started, and the plain path had done its work.
    expect(warm.progress).toMatch(/mutants in a warm runner/);
    expect(warm.progress).not.toMatch(/by the plain command/);
  });
});
