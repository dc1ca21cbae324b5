import { expect, test } from "vitest";
import { FIX, fileOnBranch, gate, lastSeenBy, rehearse, SOUND, testOf, verdicts } from "../support/campaign.ts";
import { git } from "../support/repo.ts";
import { progressOf } from "../tools/rehearsal/models.ts";

const part = (key, run, more = {}) => ({ key, attempts: [{ run }], ...more });
const byKey = ({ tickets }) => Object.fromEntries(tickets.map((ticket) => [ticket.key, ticket]));

test("a diamond over both engines: the plan is approved, each ticket starts from what it depends on, and the whole is graded", async () => {
  const tickets = [
    part("base", ["echo base > base.txt"]),
    part("left", ["cp base.txt left.txt", FIX], { after: ["base"], lane: "long" }),
    part("right", ["cp base.txt right.txt"], { after: ["base"] }),
    part("top", ["cat left.txt right.txt > top.txt"], { after: ["left", "right"], lane: "long" }),
  ];
  const others = { "whole-goal": { attempts: [{ grade: "fail" }, { run: ["echo docs > DOCS"] }] } };
  const script = {
    goal: "Build a diamond",
    tickets,
    others,
    accept: { approve_plan: true },
    answers: ["no, think again", "yes"],
  };
  const rehearsal = rehearse(script);
  const status = await rehearsal.play();
  expect(status.campaign).toMatchObject({ state: "completed", partial_branch: null });
  expect(
    status.tickets.map(
      ({ key, attempts }) => `${key} ${attempts.map(({ engine, grade }) => `${engine}/${grade.engine}`)}`,
    ),
  ).toEqual([
    "whole-goal claude/codex",
    "base claude/codex",
    "left codex/claude",
    "right claude/codex",
    "top codex/claude",
  ]);
  expect(verdicts({ attempts: status.campaign.whole })).toEqual(["pass/fail", "pass/pass"]);
  expect(fileOnBranch(rehearsal, status, "top.txt")).toBe("base\nbase");
  expect(git(rehearsal.repo, "rev-list", "--count", `HEAD..${status.campaign.branch}`)).toBe("5");
  expect(rehearsal.turns("advisor")[1].messages.at(-1).text).toContain("no, think again");
  expect(rehearsal.events("attempt.started")[0].seq).toBeGreaterThan(rehearsal.events("question.answered")[1].seq);
  expect(git(rehearsal.repo, "worktree", "list").split("\n")).toHaveLength(1);
});

test("a textual conflict, and two changes that pass alone and fail together, go back to a worker and cost no attempt", async () => {
  const usesOld = `cat > limit.test.js <<'END'\n${testOf("limit", "assert.equal(subject.limit, 1);")}END`;
  const tickets = [
    part("first", ["echo a > shared.txt", "echo 'export const limit = 2;' > limit.js"]),
    { key: "clash", attempts: [{ run: [usesOld] }, { run: ["sed -i 's/limit, 1/limit, 2/' limit.test.js"] }] },
    { key: "text", attempts: [{ run: ["echo b > shared.txt"] }, { run: ["cat shared.txt", "echo ab > shared.txt"] }] },
  ];
  const files = { ...SOUND, "shared.txt": "start\n", "limit.js": "export const limit = 1;\n" };
  // All three start from one commit, and land in this order.
  const intercept = async (turn, role) => {
    const index = tickets.findIndex(({ key }) => role === "worker" && key === progressOf(turn).key);
    const now = () => byKey(rehearsal.state().campaign);
    const isDue = () =>
      index === 0
        ? tickets.every(({ key }) => now()[key].attempts.length > 0)
        : now()[tickets[index - 1].key].phase.name === "done";
    if (index >= 0) await rehearsal.until("the ticket's turn", isDue);
  };
  const rehearsal = rehearse({ goal: "Three edits", tickets }, { files, intercept });
  const status = await rehearsal.play();
  expect(status.campaign.state).toBe("completed");
  const { first, clash, text } = byKey(status);
  for (const { attempts } of [clash, text]) expect(attempts.map(({ follow_up }) => follow_up)).toEqual([false, true]);
  expect(rehearsal.events("branch.moved").map(({ commit }) => commit)).toEqual(
    [first, clash, text].map(({ attempts }) => attempts.at(-1).commit),
  );
  expect(lastSeenBy(rehearsal, "worker", 2, "clash").assignment).toMatch(
    /merge cleanly, but the checks fail[\s\S]*limit works/,
  );
  const { assignment, results } = lastSeenBy(rehearsal, "worker", 2, "text");
  expect(assignment).toMatch(/conflict markers:\s+- shared\.txt/);
  expect(results[0]).toMatch(/<<<<<<<[\s\S]*a\n=======\nb/);
  expect(fileOnBranch(rehearsal, status, "shared.txt")).toBe("ab");
});

test("three live workers are shown, steered and killed, and a fourth waits for room", async () => {
  const live = new Set();
  const held = gate("worker", ({ key, results }) => results.length === 2 && live.add(key));
  const tickets = ["a", "b", "c", "d"].map((key) =>
    part(key, [`echo ${key} > ${key}.txt`], { lane: key === "b" ? "long" : "short" }),
  );
  const rehearsal = rehearse(
    { goal: "Four things", tickets },
    { files: SOUND, intercept: held.intercept, size: [200, 50] },
  );
  await rehearsal.begin();
  await rehearsal.until("three workers", () => live.size === 3);
  await rehearsal.until("the board", async () =>
    /b +writing +#1 +codex +\d+\w +Bash echo b[\s\S]*d +waiting/.test(await rehearsal.screen("board")),
  );
  expect(await rehearsal.tmux.run("list-windows", "-F", "#W")).toMatch(/a\/work\nb\/work\nc\/work$/);
  expect(rehearsal.client.output).toContain("Detaching stops the work");

  await rehearsal.say("Tell b to mind the gap", "advance_campaign", { order: { kind: "guide", ticket: "b" } });
  await rehearsal.until("the guidance", () =>
    rehearsal.turns("worker").some((turn) => progressOf(turn).assignment.includes("Tell b to mind the gap")),
  );
  await rehearsal.say("Forget about d", "advance_campaign", { order: { kind: "drop", ticket: "d" } });
  await rehearsal.until("the drop", () => rehearsal.events("ticket.dropped")[0]?.words === "Forget about d");
  await rehearsal.say("Take two more hours", "advance_campaign", { order: { kind: "extend", hours: 2 } });
  await rehearsal.until("the extension", () => rehearsal.events("deadline.extended").length > 0);

  await rehearsal.kill();
  held.release();
  await rehearsal.attach();
  await rehearsal.finish();
  const status = await rehearsal.status();
  expect(status.campaign.state).toBe("completed");
  expect(Date.parse(status.campaign.deadline_at) - Date.parse(status.campaign.started_at)).toBe(26 * 3_600_000);
  expect(status.tickets.map(({ stage, attempts }) => `${stage} ${attempts.length}`)).toEqual([
    "done 1",
    "done 1",
    "done 1",
    "dropped 0",
  ]);
  expect(git(rehearsal.repo, "diff", "--name-only", "HEAD", status.campaign.branch)).toBe("a.txt\nb.txt\nc.txt");
  expect(new Set(rehearsal.turns("worker").map(({ session }) => session)).size).toBe(3);
});
