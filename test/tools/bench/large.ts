// What the size of a repository adds to an attempt.
import { git } from "../../support/git.ts";
import { ONE_EDIT } from "./campaigns.ts";
import { median, withRehearsal } from "./measure.ts";
import { timed } from "./project.ts";

const LARGE_FILES = 50_000;
const SMALL_FILES = 10;

/** One attempt in a repository that OMS has never seen, and `git worktree add` there. */
function attemptOn(fileCount, config) {
  const files = { ".oms.json": JSON.stringify({ checks: [{ name: "test", run: "test -d src" }] }) };
  for (let at = 1; at < fileCount; at++)
    files[`src/p${at % 50}/d${at % 1000}/f${at}.js`] = `export const value = ${at};\n`.repeat(20);
  return withRehearsal(files, { script: ONE_EDIT, config, patienceMs: 900_000 }, async (rehearsal) => {
    const { repo } = rehearsal;
    git(repo, "repack", "-adq");
    timed("sync");
    const add = timed("git worktree add -q --detach ../plain", { cwd: repo }).ms;
    timed("sync");
    const { campaign } = await rehearsal.play();
    if (campaign.state !== "completed") throw new Error(campaign.reason);
    const at = (type) => rehearsal.events(type)[0].at;
    return { add, attempt: at("campaign.ended") - at("campaign.accepted") };
  });
}

export async function measureLargeRepoRatio({ rounds: count, config }) {
  const rounds = [];
  for (let round = 0; round < count; round++)
    rounds.push({ small: (await attemptOn(SMALL_FILES, config)).attempt, ...(await attemptOn(LARGE_FILES, config)) });
  const [add, attempt, small] = ["add", "attempt", "small"].map((key) => median(rounds.map((round) => round[key])));
  return { large_repo_add_ms: add, large_repo_attempt_ms: attempt, large_repo_extra_ratio: (attempt - small) / add };
}
