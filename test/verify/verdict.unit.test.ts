// The rules of the verdict, on evidence that is written down. No process runs.
import { describe, expect, test } from "vitest";
import { verificationSchema } from "../../src/campaign/verification.ts";
import { describe as describeVerdict } from "../../src/verify/describe/verification.ts";
import { findingsIn } from "../../src/verify/findings/findings.ts";
import { editOf } from "../../src/verify/gather/rewrites.ts";
import { grantsOf, verdictOn } from "../../src/verify/verdict/verdict.ts";

const STATUS = { "+": "passed", "-": "failed", "?": "skipped" };

/** "+adds -b.js:negates" is a run in which adds passed, and negates in b.js failed. */
function run(tests, more = {}) {
  const listed = (tests?.match(/\S+/g) ?? []).map((word) => {
    const [name, file = "a.js"] = word.slice(1).split(":").reverse();
    return { file, name, status: STATUS[word[0]] };
  });
  const exit = Number(listed.some(({ status }) => status === "failed"));
  const census = tests === null ? null : { tests: listed, cutShort: false };
  return { name: "test", exit, ended: null, log: "", census, rewritten: [], edits: [], switchedOff: [], ...more };
}

/** Judges one run, and perhaps a second, against the base's. */
function judge(base, now, { again, trial, evidence, ...request } = {}) {
  const expected = base.census?.tests.map((one) => ({ ...one, isUnsealed: false, isComputed: false })) ?? [];
  const sealed = {
    ...{ label: "sealed", runs: [now], reruns: again ? [again] : [], expected: new Map([["test", expected]]) },
    ...{ changed: new Map(), isDelivered: true, buildOutputs: [], ...trial },
  };
  const seen = {
    ...{ commit: "c", tree: "t", planDigest: "p", hasChecks: true, testChecks: ["test"], knownFailures: [], paths: [] },
    ...{ secrets: [], baseRuns: [base], whyChecksFail: null, sealedChanges: [], sealedEdits: [], withheld: [] },
    ...{ configuration: null, swappedTools: [], unfollowed: [], setupFailure: null, trials: [sealed] },
    ...{ definitions: new Map(), gained: [], unreached: [], uncovered: null, proof: null, isProofRequired: false },
    ...{ testKeys: [], replayed: [], notes: [], caveats: [], ...evidence },
  };
  const none = { unsealed: [], waived: [], knownFlakes: [], approved: [], tolerateBaseFailures: false };
  const verdict = verdictOn(findingsIn(seen), grantsOf({ ...none, ...request }, seen.knownFailures));
  const stored = (label, { name, exit }, ok) => ({ name, run: label, ok, exit, durationMs: 1, counts: null, log: "" });
  const result = verificationSchema.parse(describeVerdict(seen, verdict, stored));
  const open = result.findings.filter(({ outcome }) => outcome !== "note");
  return { ...result, open, summary: [verdict.verdict, ...open.map(({ kind }) => kind)].join(" ") };
}

const review = { isReview: true };
const GREEN = run("+adds");

test.each([
  ["a fix", "-adds +negates", "+adds +negates", {}, "pass"],
  ["a regression", "+adds", "-adds", review, "fail failed"],
  ["a failure that the base has, in a campaign", "-adds +negates", "-adds +negates", {}, "fail still_failing"],
  ["a failure that the base has, in a review", "-adds +negates", "-adds +negates", review, "ask still_failing"],
  ["a regression beside an old failure", "-adds +negates", "-adds -negates", review, "fail failed still_failing"],
  ["a red test that no longer runs", "-adds +negates", "+negates", review, "fail test_missing"],
  ["a red test that is skipped", "-adds +negates", "?adds +negates", review, "fail test_skipped"],
  ["a failure, which explains the tests after it", "+adds +negates", "-adds", {}, "fail failed"],
  ["an old failure, which explains none", "-adds +negates", "-adds", review, "fail test_missing still_failing"],
  ["a waived failure, which explains none", "-adds +negates", "-adds", { waived: ["test: adds"] }, "fail test_missing"],
  ["a waived check with a regression", "-adds +negates", "-adds -negates", { waived: ["test"] }, "fail failed"],
  ["a file that now loads, in part of a goal", "-a.js:", "-adds +negates", { tolerateBaseFailures: true }, "pass"],
  ["a run in which nothing passed", "-adds", "?adds", { waived: ["test: adds"] }, "fail nothing_passed"],
])("%s", (_, base, now, request, summary) => {
  expect(judge(run(base), run(now), request).summary).toBe(summary);
});

test.each([
  ["waived", { waived: ["test: adds"] }],
  ["known", { evidence: { knownFailures: ["test: adds"] } }],
  ["tolerated", { tolerateBaseFailures: true }],
])("a %s failure may stay, and hides no other", (_, request) => {
  const base = run("-adds +negates");
  expect(judge(base, base, request)).toMatchObject({ verdict: "pass", checks: [{ ok: true, exit: 1 }] });
  expect(judge(base, run("-adds -negates"), request)).toMatchObject({
    verdict: "fail",
    problems: [expect.stringContaining("test: negates")],
  });
});

test("a waiver does not cover a test of the same name that passed on the base", () => {
  expect(judge(run("-adds +b.js:adds"), run("-adds -b.js:adds"), { waived: ["test: adds"] }).problems).toEqual([
    expect.stringContaining("b.js"),
  ]);
});

test("a waived linter still refuses a new error, wherever the old ones moved", () => {
  const lint = (log) => run(null, { exit: 1, log });
  const [base, moved, grown] = ["a.js:1: old", "a.js:3: old", "a.js:3: old\na.js:4: new"].map(lint);
  expect(judge(base, base).summary).toBe("fail still_failing");
  expect(judge(base, moved, { waived: ["test"] })).toMatchObject({
    verdict: "pass",
    notes: [expect.stringContaining("compared with the base's as text"), expect.stringContaining("no test list")],
  });
  expect(judge(base, grown, { waived: ["test"] }).problems).toEqual([expect.stringContaining("a.js:4: new")]);
  expect(judge(base, grown, review).summary).toBe("fail new_error still_failing");
  const tolerant = { tolerateBaseFailures: true };
  expect([lint("a.js:1: other"), grown].map((now) => judge(base, now, tolerant).verdict)).toEqual(["pass", "fail"]);
});

test.each([
  ["passes the second time", "-adds", "+adds +negates", {}, "ask flaky"],
  ["is a known flake", "-adds +negates", "+adds +negates", { knownFlakes: ["test: adds"] }, "pass"],
  ["fails twice", "-adds +negates", "-adds +negates", { knownFlakes: ["test: adds"] }, "fail failed"],
  ["takes turns with another", "-adds +negates", "+adds -negates", {}, "ask flaky flaky"],
  ["is not reached the second time", "+negates -adds", "-negates", {}, "fail failed flaky"],
])("a test that fails and then %s", (_, first, second, request, summary) => {
  const { open, verdict } = judge(run("+adds +negates"), run(first), { again: run(second), ...request });
  const kinds = open.map(({ kind }) => kind).filter((kind) => verdict !== "fail" || kind !== "test_missing");
  expect([verdict === "flaky" ? "ask" : verdict, ...kinds].join(" ")).toBe(summary);
});

test("a known flake that failed once is a caveat", () => {
  const { notes, caveats } = judge(GREEN, run("-adds"), { again: GREEN, knownFlakes: ["test: adds"] });
  expect([notes, caveats]).toEqual([[expect.stringContaining("known flake")], notes]);
});

describe("questions", () => {
  const edit = (after) => ({
    place: { path: "a.js", line: 5 },
    before: "1",
    after,
    heirs: [],
    likeness: "different",
    differences: [],
    runs: null,
  });
  const evidence = {
    sealedEdits: [edit("2")],
    configuration: { id: "settings", diff: "+x", places: [{ path: "package.json", line: 2 }] },
    uncovered: { id: "gap", paths: ["a.rb"], problems: ["Not covered: a.rb."], places: [] },
  };
  const ask = (request) => judge(GREEN, run("+adds", { uncounted: ["Jest"] }), { ...review, evidence, ...request });

  test("all come out of one pass, and each is settled by its own id", () => {
    const { open, summary } = ask();
    expect(summary).toBe("ask test_edited checks_changed uncounted_tests uncovered");
    const ids = open.map(({ id }) => id);
    for (const id of ids) expect(ask({ accepted: [id] }).open).toEqual(open.filter((one) => one.id !== id));
    expect(ask({ accepted: ids }).verdict).toBe("pass");
    expect(ask({ approveAll: true }).summary).toBe("ask test_edited");
  });

  test("an acceptance covers no later edit, no failure and no missing plan", () => {
    const accepting = (judged) => judged({ accepted: judged({}).open.map(({ id }) => id) }).summary;
    const accepted = ask().open.map(({ id }) => id);
    expect(ask({ accepted, evidence: { ...evidence, sealedEdits: [edit("3")] } }).summary).toBe("ask test_edited");
    expect(accepting((more) => judge(GREEN, run("-adds"), { ...review, ...more }))).toBe("fail failed");
    const noChecks = { hasChecks: false, trials: [] };
    expect(accepting((more) => judge(GREEN, GREEN, { ...review, evidence: noChecks, ...more }))).toBe("ask no_checks");
  });

  test("a kind that the plan accepts is a note, in a campaign too, and a failure never is", () => {
    const acceptedKinds = ["test_edited", "uncovered", "failed"];
    expect(ask({ acceptedKinds }).summary).toBe("ask checks_changed uncounted_tests");
    expect(ask({ acceptedKinds, isReview: false }).summary).toBe("ask checks_changed uncounted_tests");
    expect(judge(GREEN, run("-adds"), { acceptedKinds }).summary).toBe("fail failed");
  });

  test("a campaign is given one approval after another, until it passes", () => {
    const approved = [];
    const next = () => ask({ isReview: false, approved, evidence: { ...evidence, sealedEdits: [] } });
    for (const verdict of ["needs_approval", "uncovered", "uncovered"]) {
      const result = next();
      expect(result.verdict).toBe(verdict);
      approved.push((result.approval ?? result.uncovered).id);
    }
    expect(next()).toMatchObject({ verdict: "pass", uncovered: { id: "gap" } });
  });

  test("what a waived failure kept from running is one, unless the failure is still open", () => {
    const red = run("-adds +negates");
    const unreached = [{ check: "test", commands: [], places: [{ path: "b.js", line: 1 }] }];
    const summaryOf = (request) => judge(red, red, { evidence: { unreached }, ...request }).summary;
    expect(summaryOf({ waived: ["test: adds"] })).toBe("ask stopped_early");
    expect(summaryOf(review)).toBe("ask still_failing");
  });
});

describe("an edited test", () => {
  const value = { kind: "value", test: "adds", place: { path: "a.js", line: 7 }, before: "20", after: "25" };
  const kills = (more) => ({ oldOnNewSource: "passes", mutants: { kept: 3, lost: [], isConclusive: true, ...more } });
  const lost = [{ path: "b.js", line: 2, how: "the condition is always true" }];
  const fails = (newOnOldSource) => ({ oldOnNewSource: "fails", newOnOldSource });
  const judged = (likeness, runs, { followsSource = false, ...request } = {}) => {
    const edit = { place: { path: "a.js", line: 5 }, before: "1", after: "2", heirs: [], likeness, followsSource };
    const differences = likeness === "revalued" ? [value] : [];
    const sealedEdits = [{ ...edit, differences, runs: { notRun: [], ...runs } }];
    return judge(GREEN, GREEN, { ...review, evidence: { sealedEdits }, ...request });
  };

  test.each([
    ["same", { oldOnNewSource: "passes" }, {}, "pass", /still make every assertion/],
    ["same", { oldOnNewSource: "passes" }, { isReview: false }, "pass", /still make every assertion/],
    ["same", fails(), { followsSource: true }, "pass", /still make every assertion/],
    ["same", fails(), {}, "ask test_edited", /may hide a failure/],
    ["same", { oldOnNewSource: "passes", notRun: ["adds"] }, {}, "ask test_edited", /No check now runs/],
    ["same", {}, {}, "ask test_edited", /cannot tell/],
    ["obsolete", fails(), { followsSource: true }, "pass", /removed with the code/],
    ["obsolete", { oldOnNewSource: "covered_up" }, { followsSource: true }, "ask test_edited", /may hide a failure/],
    ["obsolete", { oldOnNewSource: "still_needed" }, { followsSource: true }, "ask test_edited", /cannot tell/],
    ["extended", fails("fails"), { followsSource: true }, "ask test_edited", /behaviour has changed/],
    ["rearranged", kills(), {}, "pass", /kill the same 3 mutants/],
    [
      "rearranged",
      kills({ lost }),
      {},
      "ask test_edited",
      /no longer fails when the condition is always true \(b.js:2/,
    ],
    ["rearranged", kills({ isConclusive: false }), {}, "ask test_edited", /cannot tell/],
    ["rearranged", { oldOnNewSource: "not_checked" }, {}, "ask test_edited", /cannot tell/],
    ["different", kills(), { isReview: false }, "fail test_edited", /ask for it to be unsealed/],
    ["revalued", fails("fails"), {}, "ask expectation_changed", /expected `20` and now expects `25`/],
    ["revalued", fails("fails"), { acceptedKinds: ["expectation_changed"] }, "pass", /now expects `25`/],
    ["revalued", fails("passes"), { acceptedKinds: ["expectation_changed"] }, "ask test_edited", /now expects `25`/],
  ])("%s, after %j and with %j, is: %s", (likeness, runs, request, summary, message) => {
    expect(judged(likeness, runs, request)).toMatchObject({
      summary,
      findings: [{ message: expect.stringMatching(message) }],
    });
  });

  test("keeps its id whatever the mutants showed", () => {
    const idAfter = (more) => judged("rearranged", kills(more)).open[0].id;
    expect(idAfter({ lost })).toBe(idAfter({ isConclusive: false }));
  });
});

describe("a step that changes a tracked file", () => {
  const stamp = (when) => `-# made Mon Jan  1 00:00:00 UTC 2001\n+# made ${when}`;
  test.each([
    ["fixes the candidate", null, "-b=2\n+b = 2", "modified", "fail"],
    ["fixes only what it fixes on the base", "-a=1\n+a = 1", "-a=1\n+a = 1", "modified", "pass"],
    ["fixes a new line too", "-a=1\n+a = 1", "-a=1\n-d=4\n+a = 1\n+d = 4", "modified", "fail"],
    ["fixes a changed line that it fixes on the base", "-a=1\n+a = 1", "-a=2\n+a = 2", "modified", "fail"],
    ["stamps it", stamp("Thu Dec 31 09:00:00 UTC 2026"), stamp("Fri Feb  5 10:00:01 UTC 2027"), "modified", "pass"],
    [
      "stamps a stale one",
      stamp("Thu Dec 31 09:00:00 UTC 2026"),
      `${stamp("Fri Feb  5 10:00:01 UTC 2027")}\n+NAME`,
      null,
      "fail",
    ],
    ["writes something random", "+qwe", "+rty", null, "pass"],
  ])("%s", (_, onBase, now, change, verdict) => {
    const step = { check: "test", title: "the check test", command: "fix" };
    const editing = (lines) => run("+adds", { edits: lines ? [editOf("a.ini", step, `\n@@\n${lines}`, String)] : [] });
    const trial = { changed: new Map(change ? [["a.ini", change]] : []) };
    const blame = verdict === "fail" ? [expect.stringContaining("the check test changed a.ini, so")] : [];
    expect(judge(editing(onBase), editing(now), { trial })).toMatchObject({ verdict, problems: blame });
  });
});

test("a verification that an earlier release journaled keeps its lists of new tests", () => {
  const { findings, ...stored } = judge(GREEN, GREEN);
  expect(verificationSchema.parse({ ...stored, redGreen: null }).notes).toEqual([]);
  expect(verificationSchema.parse({ ...stored, redGreen: { red: ["test: a"], green: ["test: b"] } }).notes).toEqual([
    "New tests that fail on the base: test: a",
    "New tests that pass on the base too: test: b",
  ]);
});
