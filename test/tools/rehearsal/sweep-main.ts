import assert from "node:assert";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, Option } from "commander";
import { initRepo } from "../../support/git.ts";
import { ADDER } from "../../support/projects.ts";
import { assertDayRecovered, dayScript, playDay } from "./day.ts";
import { Rehearsal } from "./rehearsal.ts";
import { assertRecovered, sweepScript } from "./sweep.ts";

const STORIES = {
  retry: { script: sweepScript, play: (rehearsal) => rehearsal.play(), check: assertRecovered },
  day: { script: dayScript, play: playDay, check: assertDayRecovered },
};

const options = new Command("sweep")
  .description("Kill real campaigns after every one of their events, and check that each run ends the same.")
  .addOption(
    new Option("--story <stories...>", "retry: two attempts; day: a question, its fix and a review of that")
      .choices(Object.keys(STORIES))
      .default(Object.keys(STORIES)),
  )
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

async function run(story, lane, conductor_turns, points) {
  const folder = mkdtempSync(join(tmpdir(), "oms-sweep-"));
  const script = STORIES[story].script(
    lane,
    points.map((after_events) => ({ after_events, do: "kill" })),
  );
  const rehearsal = new Rehearsal({ repo: initRepo(join(folder, "repo"), ADDER), script, config: { conductor_turns } });
  try {
    const status = await STORIES[story].play(rehearsal);
    return {
      tree: STORIES[story].check(rehearsal, status),
      events: status.journal.events,
      kills: points.slice(0, points.length - rehearsal.faults.length),
    };
  } finally {
    await rehearsal.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

const runs = options.story.flatMap((story) =>
  options.lane.flatMap((lane) => options.turns.map((turns) => [story, lane, turns])),
);
for (const [story, lane, turns] of runs) {
  const { tree, events } = await run(story, lane, turns, []);
  const stride = options.stride ?? events;
  for (let first = 1; first <= stride; first++) {
    // Each restart adds events, so the points go on past the length of a run that was never killed.
    const points = options.stride ? Array.from({ length: 100 }, (_, index) => first + index * stride) : [first];
    const result = await run(story, lane, turns, points).catch((error) =>
      console.log(`${story}, ${lane} lane, ${turns}, killed first after ${first}: ${error.message}`),
    );
    if (result) assert.equal(result.tree, tree);
    else process.exitCode = 1;
    if (result)
      console.log(
        `${story}, ${lane} lane, ${turns}, killed after ${result.kills} of ${result.events} events: tree ${tree.slice(0, 12)}`,
      );
  }
}
process.exit();
