import { Command, Option } from "commander";
import { simulate } from "./simulation.ts";

const { from, seeds, turns } = new Command("simulate")
  .description("Run seeded campaigns under faults, and check the invariants. One seed alone prints its events.")
  .option("--seeds <count>", "how many", Number, 10_000)
  .option("--from <seed>", "the first seed", Number, 1)
  .addOption(
    new Option("--turns <setting>", "conductor_turns; by default, the seeds alternate").choices([
      "when_needed",
      "every_wake",
    ]),
  )
  .parse()
  .opts();

const print = (events) => {
  for (const event of seeds === 1 ? events : [])
    console.log(
      JSON.stringify(event)
        .replace(/0{30,}/g, "")
        .slice(0, 200),
    );
};
const endings = {};
let events = 0;
try {
  for (let seed = from; seed < from + seeds; seed++) {
    const run = await simulate(seed, turns && turns === "when_needed");
    const ending = run.findLast(({ type }) => /^campaign\.(ended|stopped)/.test(type))?.ending ?? "stopped";
    endings[ending] = (endings[ending] ?? 0) + 1;
    events += run.length;
    print(run);
  }
  console.log(`${seeds} seeds passed, with ${events} events: ${JSON.stringify(endings)}`);
} catch (error) {
  print(error.events);
  console.error(error.message, seeds === 1 ? `\n${error.cause.stack}` : "");
  process.exitCode = 1;
}
