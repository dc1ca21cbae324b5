// What verification costs beside the checks themselves, and what an attempt costs in a large repository.
import { git, writeFiles } from "../../support/git.ts";
import { oneTicket } from "../../support/projects.ts";
import { median, withRehearsal } from "./measure.ts";
import { sourceOf, testOf, timed, withProject } from "./project.ts";

const LARGE_FILES = 50_000;

/** Twenty lines of source, and tests for them in a file that has some. Each `fee` gives another tree. */
const changeOf = (fee) => ({
  "src/m1.js": `${sourceOf(1)}
/**
 * @param {number[]} prices
 * @param {boolean} isMember
 */
export function bill(prices, isMember) {
  if (prices.length === 0) {
    return 0;
  }
  let total = 0;
  for (const price of prices) {
    total += price;
  }
  if (isMember) {
    total = total * 0.5;
  }
  const fee = total > 100 ? 0 : ${fee};
  return Math.round(total + fee);
}
`,
  "test/m1.test.js": `${testOf(1)}test("bills nothing", () => assert.equal(subject.bill([], false), 0));
test("adds the fee", () => assert.equal(subject.bill([10, 20], false), ${30 + fee}));
test("waives the fee", () => assert.equal(subject.bill([101], false), 101));
test("halves for a member", () => assert.equal(subject.bill([200], true), ${100 + fee}));
`,
});

/** `oms-verify` on a change to source and tests, to one plain run of the checks. */
export function measureVerifyRatios({ rounds: count }) {
  return withProject(({ repo, plainMs, verifyMs }) => {
    // This takes the baseline.
    verifyMs("off");

    const rounds = Array.from({ length: count }, (_, round) => {
      writeFiles(repo, changeOf(2 * round + 2));
      const [plain, bare] = [plainMs(), verifyMs("off")];
      writeFiles(repo, changeOf(2 * round + 3));
      return { plain, bare, proved: verifyMs("report"), again: verifyMs("report") };
    });
    const of = (key) => median(rounds.map((round) => round[key]));
    return {
      verify_plain_ms: of("plain"),
      verify_ratio: of("bare") / of("plain"),
      verify_proof_ratio: of("proved") / of("plain"),
      reverify_ratio: of("again") / of("plain"),
    };
  });
}

/** One attempt in a repository that OMS has never seen, to `git worktree add` there. */
export async function measureLargeRepoRatio({ rounds: count, config }) {
  const files = { ".oms.json": JSON.stringify({ checks: [{ name: "test", run: "test -d src" }] }) };
  for (let at = 1; at < LARGE_FILES; at++)
    files[`src/p${at % 50}/d${at % 1000}/f${at}.js`] = `export const value = ${at};\n`.repeat(20);
  const script = oneTicket([{ run: ["echo x > x.txt"] }]);
  const rounds = [];
  for (let round = 0; round < count; round++) {
    await withRehearsal(files, { script, config, patienceMs: 900_000 }, async (rehearsal) => {
      const { repo } = rehearsal;
      git(repo, "repack", "-adq");
      timed("sync");
      const add = timed("git worktree add -q --detach ../plain", { cwd: repo }).ms;
      timed("sync");
      const { campaign } = await rehearsal.play();
      if (campaign.state !== "completed") throw new Error(campaign.reason);
      const at = (type) => rehearsal.events(type)[0].at;
      rounds.push({ add, attempt: at("campaign.ended") - at("campaign.accepted") });
    });
  }
  const [add, attempt] = ["add", "attempt"].map((key) => median(rounds.map((round) => round[key])));
  return { large_repo_add_ms: add, large_repo_attempt_ms: attempt, large_repo_ratio: attempt / add };
}
