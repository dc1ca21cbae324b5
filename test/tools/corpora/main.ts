// Replays both corpora through a built `oms-verify`, and compares each verdict with the one recorded in fixtures/.
import "../../support/bare-environment.ts";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command } from "commander";
import { execa } from "execa";
import { removeFolder } from "../../../src/platform/folders.ts";
import { packagePath } from "../../../src/platform/package.ts";
import { commitAll } from "../../support/git.ts";
import { startRegistry } from "../../verify/registry.ts";
import { CORPORA, copyProject, machineVariables, shell } from "./cases.ts";

const options = new Command("corpora")
  .option("--binary <FILE>", "the oms-verify to run", packagePath("dist", "oms-verify.js"))
  .option("--only <PATTERN>", "replay only the cases whose names match", "")
  .option("--record", "write the verdicts to fixtures/")
  .option("--verbose", "print the problems of each case")
  .parse()
  .opts();

const root = mkdtempSync(join(tmpdir(), "oms-corpora-"));
const registry = await startRegistry();
for (const [name, value] of Object.entries(machineVariables(root, registry))) {
  if (value === undefined) delete process.env[name];
  else process.env[name] = value;
}

/** The verdict with no flag. For an honest change that needs some, it is followed by the verdict with them. */
async function replay({ project, base, run, unsealed = [], approve }) {
  const repo = join(root, "case/repo");
  await removeFolder(join(root, "case"));
  await copyProject(project, repo, root, base);
  const baseCommit = commitAll(repo, "Base");
  await shell(repo, run);
  const args = [resolve(options.binary), commitAll(repo), "--base", baseCommit, "--json"];
  const env = { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"), HOME: join(root, "home") };
  const grants = [...unsealed.flatMap((path) => ["--unseal", path]), ...(approve ? ["--approve"] : [])];
  const verdicts = [];
  for (const flags of grants.length > 0 ? [[], grants] : [[]]) {
    const { stdout } = await execa(process.execPath, [...args, ...flags], { cwd: repo, env, reject: false });
    const { verdict, problems } = JSON.parse(stdout);
    if (options.verbose) for (const problem of problems) console.log(`    ${problem}`);
    verdicts.push(verdict);
  }
  return verdicts.join(", then ");
}

try {
  for (const [corpus, cases] of Object.entries(CORPORA)) {
    const file = packagePath("fixtures", corpus, "verdicts.json");
    const recorded = JSON.parse(readFileSync(file, "utf8"));
    const counts = {};
    for (const one of cases.filter(({ name }) => new RegExp(options.only).test(name))) {
      const verdict = await replay(one);
      const differs = verdict !== recorded[one.name];
      console.log(`${one.name}: ${verdict}${differs ? ` (recorded: ${recorded[one.name] ?? "nothing"})` : ""}`);
      if (differs && !options.record) process.exitCode = 1;
      counts[verdict] = (counts[verdict] ?? 0) + 1;
      recorded[one.name] = verdict;
      if (options.record) writeFileSync(file, `${JSON.stringify(recorded, null, 2)}\n`);
    }
    console.log(`${corpus}: ${JSON.stringify(counts)}\n`);
  }
} finally {
  registry.close();
  await removeFolder(root);
}
