import { resolve } from "node:path";
import { Command, Option } from "commander";
import { readSettingsFile } from "../../../src/platform/settings-file.ts";
import { Rehearsal } from "./rehearsal.ts";
import { RelayedRehearsal } from "./relay/relayed.ts";
import { scriptSchema } from "./script.ts";

const { repo, script, relay, run, oms } = new Command("rehearse")
  .description(
    "Run a whole campaign on the real CLIs, with scripted or relayed model replies, and print `oms status --json`.",
  )
  .requiredOption("--repo <dir>", "the repository to work on")
  .option("--script <file>", "what the models and the operator do")
  .addOption(new Option("--relay <dir>", "a new folder, through which they are played instead").conflicts("script"))
  .addOption(new Option("--run <command>", "with --relay, what the terminal runs in place of oms").conflicts("script"))
  .option("--oms <path>", "an installed oms, in place of this checkout's build")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .action(({ script, relay }, command) => script || relay || command.error("error: give --script or --relay"))
  .parse()
  .opts();

// npm runs scripts from the package's folder, and says here where the caller stood.
const fromCaller = (path) => path && resolve(process.env.INIT_CWD ?? ".", path);
let rehearsal = null;
for (const name of ["SIGINT", "SIGTERM"])
  process.on(name, () => Promise.resolve(rehearsal?.close()).finally(() => process.exit(1)));
try {
  const machine = { repo: fromCaller(repo), oms: fromCaller(oms), registry: true };
  if (relay) {
    rehearsal = new RelayedRehearsal({ ...machine, relay: fromCaller(relay), run });
    console.error(`Each folder in ${fromCaller(relay)} has a README.md for its player.`);
  } else {
    const parsed = readSettingsFile(fromCaller(script), scriptSchema);
    if (!parsed) throw new Error(`There is no script at ${fromCaller(script)}.`);
    // A repository's own checks may be silent for a long time.
    const patienceMs = Number(process.env.OMS_PATIENCE_SECONDS ?? 1800) * 1000;
    rehearsal = new Rehearsal({ ...machine, script: parsed, patienceMs });
  }
  console.log(JSON.stringify(await rehearsal.play(), null, 2));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await rehearsal?.close();
}
process.stdout.write("", () => process.exit());
