// What a campaign costs in time and in the conductor's quota, when models and checks take no time at all.
import { ADDER, oneTicket } from "../../support/projects.ts";
import { wastedRequests } from "../rehearsal/wasted.ts";
import { median, quantile, withRehearsal } from "./measure.ts";

const CHECKS = [{ name: "test", run: "test -e add.js" }];
export const instantCheck = (settings = {}) => ({
  ...ADDER,
  ".oms.json": JSON.stringify({ checks: CHECKS, ...settings }),
});
export const ONE_EDIT = oneTicket([{ run: ["echo x > x.txt"] }]);

const manyTickets = (length, think_ms = 0) => ({
  goal: `${length} things`,
  tickets: Array.from({ length }, (_, index) => ({
    key: `t${index}`,
    attempts: [{ run: [`echo x > ${index}.txt`], think_ms }],
  })),
});

/** Plays the campaign until the conductor has told its ending. */
async function playOut(rehearsal) {
  await rehearsal.begin();
  await rehearsal.finish();
  const { end } = rehearsal.state().campaign;
  if (end?.ending !== "completed") throw new Error(`The campaign did not complete.\n${await rehearsal.diagnosis()}`);
  await rehearsal.until("the conductor's last word", async () => (await rehearsal.screen()).includes("git diff"));
}

async function timeMs(work) {
  const from = performance.now();
  await work();
  return performance.now() - from;
}

/** One-attempt campaigns, each in a session of its own. */
export async function measureLatency({ campaigns, config }) {
  const runs = [];
  for (let count = 0; count < campaigns; count++) {
    await withRehearsal(instantCheck(), { script: ONE_EDIT, config }, async (rehearsal) => {
      await playOut(rehearsal);
      const at = (type) => rehearsal.events(type)[0].at;
      runs.push({
        doctor: await timeMs(() => rehearsal.run(["doctor"])),
        detach: await timeMs(() => rehearsal.detach()),
        // From the model's request that is answered with the report, to the commit that the checks then start on.
        wake: at("candidate.committed") - rehearsal.turns("worker").at(-1).at,
        overhead: at("campaign.ended") - at("campaign.accepted"),
        requests: rehearsal.turns("conductor").length,
      });
    });
  }
  const all = (name) => runs.map((run) => run[name]);
  return {
    wake_p95_ms: quantile(all("wake"), 0.95),
    attempt_overhead_ms: median(all("overhead")),
    doctor_ms: median(all("doctor")),
    detach_ms: median(all("detach")),
    conductor_requests_per_ticket: median(all("requests")),
  };
}

/** One ticket in each lane. The worse lane counts. */
export async function measureWastedRequests({ config }) {
  const counts = [];
  for (const lane of ["short", "long"]) {
    const script = oneTicket(ONE_EDIT.tickets[0].attempts, lane);
    await withRehearsal(instantCheck(), { script, config }, async (rehearsal) => {
      await playOut(rehearsal);
      counts.push(wastedRequests(rehearsal.endpoint.turns).length);
    });
  }
  return { wasted_requests_per_ticket: Math.max(...counts) };
}

/** Each request counts whole: its system prompt, its tools and every message, whether or not a provider would cache it. */
export function measureConductorShare({ config }) {
  return withRehearsal(instantCheck(), { script: manyTickets(20), config }, async (rehearsal) => {
    await playOut(rehearsal);
    const sent = (turns) => turns.reduce((sum, { body }) => sum + JSON.stringify(body).length, 0);
    return { conductor_input_share_20: sent(rehearsal.turns("conductor")) / sent(rehearsal.endpoint.turns) };
  });
}

export async function measureParallelSpeedup({ config }) {
  const took = (max_parallel) =>
    withRehearsal(instantCheck({ max_parallel }), { script: manyTickets(8, 30_000), config }, async (rehearsal) => {
      await playOut(rehearsal);
      const { startedAt, end } = rehearsal.state().campaign;
      return end.at - startedAt;
    });
  return { parallel_speedup_4: (await took(1)) / (await took(4)) };
}
