// `oms --run`: the result in a throw-away checkout with its dependencies, so that the operator's own stays as it is.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { goalTicket } from "../campaign/state.ts";
import type { Plan } from "../campaign/verification.ts";
import { campaignVerifier } from "../jobs/context.ts";
import { OmsError } from "../platform/errors.ts";
import { removeFolder } from "../platform/folders.ts";
import { privateTempFolder } from "../platform/private-temp.ts";
import { findProgram } from "../platform/programs.ts";
import { startCommandOf } from "../status/ending.ts";
import { StatusReader } from "../status/read.ts";
import { provisionedEnv } from "../verify/verifier.ts";
import { checkOut } from "../workspace/checkout.ts";
import { Git } from "../workspace/git.ts";
import { findRepository } from "../workspace/repository.ts";
import { Tree } from "../workspace/tree.ts";

export async function runResult(id: string | true): Promise<void> {
  const repository = findRepository(process.cwd());
  const reader = new StatusReader(repository);
  const { campaign } = id === true ? reader.state() : reader.stateOf(id);
  const commit = campaign && goalTicket(campaign)?.branchAt;
  if (!campaign || !commit)
    throw new OmsError("That goal has no result to run.", "`oms status --history` lists the goals and their branches.");

  const start = startCommandOf(campaign);
  // A model wrote the command, and it runs with all the operator's rights.
  const question = `The worker says that this runs ${campaign.branch}:\n  ${start}\nRun it, outside any sandbox? If you say no, a shell opens there. [y/N] `;
  const command = start && (await confirm(question)) ? start : null;
  const folder = mkdtempSync(join(privateTempFolder(), "run-"));
  const work = join(folder, "result");
  try {
    await checkOut(await Tree.read(new Git(repository.commonDir), commit), work, repository.root);
    const verifier = campaignVerifier(repository, campaign, { saveEvidence: () => "", onProgress: console.error });
    await verifier.provision(commit, work, campaign.base);
    console.error(`The result is in ${work}, which is removed when this ends.`);
    // Ctrl-C is for the app. This process stays to remove the folder.
    process.on("SIGINT", () => {});
    const { program, args, env } = launchIn(work, command, campaign.plan);
    const { exitCode } = await execa(program, args, { cwd: work, env, stdio: "inherit", reject: false });
    process.exitCode = exitCode ? 1 : 0;
  } finally {
    await removeFolder(folder);
  }
}

/**
 * Only a command that the operator agreed to gets the result's HOME and PATH. A shell would read its start-up files from
 * that HOME and find programs on that PATH, and a model can have written both.
 */
export function launchIn(work: string, command: string | null, { setup, env }: Pick<Plan, "setup" | "env">) {
  const bash = findProgram("bash") ?? "/bin/bash";
  if (command === null) return { program: process.env.SHELL || bash, args: [], env: {} };
  const provided = provisionedEnv(work, process.env.PATH ?? "", setup);
  return { program: bash, args: ["--norc", "-c", command], env: { ...provided, ...env } };
}

async function confirm(question: string): Promise<boolean> {
  process.stderr.write(question);
  const lines = createInterface({ input: process.stdin });
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^y(es)?$/i.test(value.trim());
}
