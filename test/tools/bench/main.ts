// The figures in docs/figures.md, measured on the shipped binaries.
import { Command, Option } from "commander";
import { measureConductorShare, measureLatency, measureParallelSpeedup, measureWastedRequests } from "./campaigns.ts";
import { measureColdDocsRatio } from "./cold.ts";
import { measureGuardRatio } from "./guard.ts";
import { measureJournal } from "./journal.ts";
import { measureLargeRepoRatio } from "./large.ts";
import { measureVerifyRatios } from "./verify.ts";

const journalKeys = (suffix) =>
  ["status_ratio", "doctor_growth", "hook_ratio", "advance_ms", "observer_mb"].map((key) => `${key}_${suffix}`);

/** Keys that share a set-up are measured together. */
const PARTS = [
  {
    keys: ["wake_p95_ms", "attempt_overhead_ms", "conductor_requests_per_ticket", "doctor_ms", "detach_ms"],
    measure: measureLatency,
  },
  { keys: ["wasted_requests_per_ticket"], measure: measureWastedRequests },
  { keys: ["conductor_input_share_20"], measure: measureConductorShare },
  { keys: journalKeys("1k"), measure: (options) => measureJournal("1k", options) },
  {
    keys: [...journalKeys("1m"), "idle_events", "idle_requests"],
    measure: (options) => measureJournal("1m", options),
  },
  { keys: ["guard_ratio"], measure: async () => ({ guard_ratio: await measureGuardRatio() }) },
  {
    keys: [
      "verify_plain_ms",
      "verify_ratio",
      "verify_proof_ratio",
      "reverify_ratio",
      "proof_ms",
      "proof_mutants",
      "proof_lines",
      "stryker_ms",
      "stryker_mutants",
      "proof_to_stryker",
    ],
    measure: measureVerifyRatios,
  },
  { keys: ["cold_docs_ratio"], measure: measureColdDocsRatio },
  { keys: ["large_repo_add_ms", "large_repo_attempt_ms", "large_repo_extra_ratio"], measure: measureLargeRepoRatio },
  { keys: ["parallel_speedup_4"], measure: measureParallelSpeedup },
];
const KEYS = PARTS.flatMap(({ keys }) => keys);

const { json, only, campaigns, rounds, turns } = new Command("bench")
  .option("--json", "print one object")
  .addOption(new Option("--only <keys...>", "measure these alone").choices(KEYS).default(KEYS, "all"))
  .option("--campaigns <count>", "how many campaigns the latencies come from", Number, 20)
  .option("--rounds <count>", "how many rounds verification and the large repository get", Number, 3)
  .addOption(new Option("--turns <setting>", "conductor_turns").choices(["when_needed", "every_wake"]))
  .parse()
  .opts();

const figures = {};
for (const { keys, measure } of PARTS) {
  const wanted = keys.filter((key) => only.includes(key));
  if (wanted.length === 0) continue;
  const measured = await measure({ campaigns, rounds, keys: wanted, config: { conductor_turns: turns } });
  for (const key of wanted) figures[key] = Number(measured[key].toFixed(measured[key] < 1 ? 3 : 2));
}
const lines = Object.entries(figures).map(([key, value]) => `${key.padEnd(32)}${value}`);
console.log(json ? JSON.stringify(figures, null, 2) : lines.join("\n"));
process.stdout.write("", () => process.exit());
