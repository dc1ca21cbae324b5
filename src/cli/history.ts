// `oms status --history`.
import { everyCampaign } from "../campaign/goal/history.ts";
import type { StatusReader } from "../status/read.ts";
import { localTime } from "../status/words.ts";
import { Git } from "../workspace/git.ts";
import { isMerged } from "../workspace/merged.ts";
import { mayHaveBranch } from "../workspace/repository.ts";

/** Each look takes several Git commands. */
const CHECKED_FOR_MERGE = 50;

export async function printHistory(reader: StatusReader, json: boolean): Promise<void> {
  const git = new Git(reader.repository.commonDir);
  const all = everyCampaign(reader.state());
  const goals = [];
  for (const [index, { id, title, ending, startedAt, branch, commit, pullRequest }] of all.entries()) {
    goals.push({
      ...{ id, title, state: ending ?? "running", started_at: new Date(startedAt).toISOString(), branch, commit },
      branch_exists: branch !== null && mayHaveBranch(reader.repository, branch),
      merged: commit && index >= all.length - CHECKED_FOR_MERGE ? await isMerged(git, commit) : null,
      pull_request: pullRequest,
    });
  }
  if (json) return console.log(JSON.stringify({ schema: 1, history: goals }, null, 2));
  if (goals.length === 0) return console.log("No campaign yet. Run `oms` to give it a goal.");
  for (const { id, title, state, started_at, branch, commit, branch_exists, merged, pull_request } of goals) {
    console.log(`${id}  ${localTime(started_at).slice(0, -3)}  ${state.padEnd(9)}  ${title}`);
    const facts = [
      branch_exists ? branch : `${branch} (deleted; it was at ${commit?.slice(0, 12)})`,
      merged !== null && (merged ? "merged" : "not merged"),
      pull_request,
    ];
    if (branch) console.log(`${" ".repeat(id.length)}  ${facts.filter(Boolean).join(", ")}`);
  }
  console.log("\n`oms status --history ID` shows how one of them ended.");
}
