import assert from "node:assert";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { initRepo } from "../../support/git.ts";
import { ADDER } from "../../support/projects.ts";
import { Rehearsal } from "./rehearsal.ts";
import { assertRecovered, sweepScript } from "./sweep.ts";

const options = new Command("sweep")
  .description("Kill a real two-attempt campaign after every one of its events, and check that each run ends the same.")
  .option("--lane <lanes...>", "short, long or both", ["short", "long"])
  .addOption(
    new Option("--turns <settings...>", "the conductor_turns to run with")
      .choices(["when_needed", "every_wake"])
      .default(["when_needed", "every_wake"]),
  )
  .option(
    "--stride <events>",
    "kill each run again after this many more events; by default each run is killed once",
    Number,
  )
  .parse()
  .opts();

async function run(lane, conductor_turns, points) {
  const folder = mkdtempSync(join(tmpdir(), "oms-sweep-"));
  const script = sweepScript(
    lane,
    points.map((after_events) => ({ after_events, do: "kill" })),
  );
  const rehearsal = new Rehearsal({ repo: initRepo(join(folder, "repo"), ADDER), script, config: { conductor_turns } });
  try {
    const status = await rehearsal.play();
    return {
      tree: assertRecovered(rehearsal, status),
      events: status.journal.events,
      kills: points.slice(0, points.length - rehearsal.faults.length),
    };
  } finally {
    await rehearsal.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

for (const [lane, turns] of options.lane.flatMap((lane) => options.turns.map((turns) => [lane, turns]))) {
  const { tree, events } = await run(lane, turns, []);
  const stride = options.stride ?? events;
  for (let first = 1; first <= stride; first++) {
    // Each restart adds events, so the points go on past the length of a run that was never killed.
    const points = options.stride ? Array.from({ length: 100 }, (_, index) => first + index * stride) : [first];
    const result = await run(lane, turns, points).catch((error) =>
      console.log(`${lane} lane, ${turns}, killed first after ${first}: ${error.message}`),
    );
    if (result) assert.equal(result.tree, tree);
    else process.exitCode = 1;
    if (result)
      console.log(
        `${lane} lane, ${turns}, killed after ${result.kills} of ${result.events} events: two attempts, tree ${tree.slice(0, 12)}`,
      );
  }
}
process.exit();
