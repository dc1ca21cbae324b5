import { resolve } from "node:path";
import { Command } from "commander";
import { readSettingsFile } from "../../../src/platform/settings-file.ts";
import { Rehearsal } from "./rehearsal.ts";
import { scriptSchema } from "./script.ts";

const { repo, script, oms } = new Command("rehearse")
  .description("Run a whole campaign on the real CLIs, with scripted model replies, and print `oms status --json`.")
  .requiredOption("--repo <dir>", "the repository to work on")
  .requiredOption("--script <file>", "what the models and the operator do")
  .option("--oms <path>", "an installed oms, in place of this checkout's build")
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse()
  .opts();

// npm runs scripts from the package's folder, and says here where the caller stood.
const fromCaller = (path) => path && resolve(process.env.INIT_CWD ?? ".", path);
let rehearsal = null;
for (const name of ["SIGINT", "SIGTERM"])
  process.on(name, () => Promise.resolve(rehearsal?.close()).finally(() => process.exit(1)));
try {
  const parsed = readSettingsFile(fromCaller(script), scriptSchema);
  if (!parsed) throw new Error(`There is no script at ${fromCaller(script)}.`);
  // A repository's own checks may be silent for a long time.
  const patienceMs = Number(process.env.OMS_PATIENCE_SECONDS ?? 1800) * 1000;
  rehearsal = new Rehearsal({
    repo: fromCaller(repo),
    oms: fromCaller(oms),
    script: parsed,
    patienceMs,
    registry: true,
  });
  console.log(JSON.stringify(await rehearsal.play(), null, 2));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await rehearsal?.close();
}
process.stdout.write("", () => process.exit());
