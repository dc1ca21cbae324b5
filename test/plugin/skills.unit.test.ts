import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { renderContent } from "../../src/plugin/content.ts";
import { snow } from "../../src/plugin/hosts/snow/host.ts";
import { rig } from "./rig.ts";
import { readJson } from "./support.ts";

function calculator() {
  const oms = rig();
  return {
    ...oms,
    compute: async (mode, data = {}) => JSON.parse(await oms.call("state", { action: "compute", mode, data })),
  };
}

test("the examples in the skills are data that their computations take", async () => {
  const { compute } = calculator();
  const example = (name) =>
    JSON.parse(/```json\n(.*?)```/s.exec(renderContent(snow).skills.find((skill) => skill.name === name).body)[1]);
  expect(await compute("ambiguity", example("interview"))).toMatchObject({
    ambiguity: 0.31,
    next: "ask",
    challenge: "contrarian",
  });
  expect(await compute("trace-rank", example("trace"))).toMatchObject({
    confidence: "high",
    ranking: [{ name: "stale cache" }, { standing: "refuted" }],
  });
  expect(await compute("visual-verdict", example("vverify"))).toMatchObject({ score: 82, verdict: "revise" });
});

test("interview: weights, the weakest component, the threshold, the rounds and stability", async () => {
  const { compute, write } = calculator();
  const even = (clarity) => ({ name: "a", goal: clarity, constraints: clarity, criteria: clarity, context: clarity });
  const score = (more) => compute("ambiguity", { round: 1, existingCode: false, components: [even(0.5)], ...more });
  expect(await score({ components: [even(0.8)] })).toMatchObject({
    ambiguity: 0.2,
    next: "write-spec",
    mayExitEarly: false,
  });
  const components = [even(1), { name: "b", goal: 0.8, constraints: 0.6, criteria: 1, context: 0 }];
  expect(await score({ components, existingCode: true })).toMatchObject({
    ambiguity: 0.32,
    weakest: { component: "b", dimension: "context" },
  });
  const used = { round: 7, challengesUsed: ["contrarian", "simplifier"] };
  expect((await score(used)).challenge).toBe("ontologist");
  expect((await score({ ...used, components: [even(0.7)] })).challenge).toBeNull();
  expect([(await score({ round: 10 })).next, (await score({ round: 20 })).next]).toEqual([
    "warn-then-ask",
    "stop-at-cap",
  ]);
  const entity = (name, ...fields) => ({ name, type: "core", fields });
  const entities = [entity("User"), entity("Job", "id", "due"), entity("Tag", "label"), entity("Team")];
  expect((await score({ entities, previousEntities: [entity("User"), entity("Task", "id", "due")] })).stability).toBe(
    0.5,
  );
  write({ ".snow/settings.json": '{"oms":{"interview":{"ambiguityThreshold":0.5}}}' });
  expect(await score({})).toMatchObject({ threshold: 0.5, next: "write-spec" });
  await expect(score({ components: [even(80)] })).rejects.toThrow("components[0].goal");
});

test("trace: weak evidence does not add up, and a tie gives low confidence", async () => {
  const { compute } = calculator();
  const rank = (...tiers) =>
    compute("trace-rank", { hypotheses: tiers.map((support, at) => ({ name: `h${at}`, for: support })) });
  expect(await rank([5, 5, 5, 5], [3])).toMatchObject({
    ranking: [{ name: "h1" }, { name: "h0" }],
    confidence: "medium",
  });
  expect((await rank([2], [2])).confidence).toBe("low");
});

test("vverify: 90 passes and 59 fails", async () => {
  const { compute } = calculator();
  const judge = (score, more = {}) =>
    compute("visual-verdict", {
      score,
      category_match: true,
      differences: ["d"],
      suggestions: ["s"],
      reasoning: "r",
      ...more,
    });
  expect(await Promise.all([90, 89, 60, 59].map(async (score) => (await judge(score)).verdict))).toEqual([
    "pass",
    "revise",
    "revise",
    "fail",
  ]);
  await expect(judge(95, { category_match: false })).rejects.toThrow("Another kind of screen");
  await expect(judge(70, { suggestions: [] })).rejects.toThrow("needs differences and suggestions");
});

test("wiki: lint, index and query", async () => {
  const { compute, write, root } = calculator();
  const page = (title, daysOld, body) => {
    const date = new Date(Date.now() - daysOld * 86_400_000).toISOString();
    return `---\ntitle: ${title}\ntags:\n  - auth\ncategory: decision\ncreated: ${date}\nupdated: ${date}\n---\n${body}`;
  };
  write({
    ".snow/oms-state/wiki/tokens.md": page("Tokens", 89, "[[Old Login|the login]] [[gone]] `[[ -f x ]]`").replaceAll(
      "\n",
      "\r\n",
    ),
    ".snow/oms-state/wiki/old-login.md": page("Login", 91, `[[tokens#refresh]]\n${"line\n".repeat(500)}`),
    ".snow/oms-state/wiki/alone.md": "[[alone]]",
  });
  await compute("wiki-index");
  expect(readFileSync(join(root, ".snow/oms-state/wiki/index.md"), "utf8")).toContain(
    "## decision\n\n- [[old-login]]: Login\n- [[tokens]]: Tokens",
  );
  expect(await compute("wiki-lint")).toEqual({
    pages: 3,
    orphans: ["alone"],
    brokenLinks: [{ from: "tokens", to: "gone" }],
    oversized: ["old-login"],
    stale: ["old-login"],
    badFrontMatter: ["alone"],
  });
  expect((await compute("wiki-query", { terms: ["token"] })).map(({ slug }) => slug)).toEqual(["tokens", "old-login"]);
});

test("learn: a draft is added to, only an improvement replaces it, and the rounds end", async () => {
  const { compute, call, home } = calculator();
  const learn = (name, skillName = "retry") =>
    call("learn", {
      summary: "When: calls fail",
      skillName,
      maxIterations: 3,
      patterns: [{ name, description: "Do it" }],
    });
  const skill = () => readFileSync(join(home, ".snow/skills/oms/retry/SKILL.md"), "utf8");
  await expect(learn("x", "wiki")).rejects.toThrow("OMS's own skills");
  await expect(learn("x", "../x")).rejects.toThrow("skillName");
  for (const name of ["Back off", "Jitter", "Jitter"]) await learn(name);
  expect(skill().match(/^(description|##).*/gm)).toEqual([
    'description: "When: calls fail"',
    "## Back off",
    "## Jitter",
  ]);

  const scores = (effectiveness) => ({
    coverage: 8,
    failureModes: 6,
    specificity: 8,
    riskGuards: 6,
    examples: 6,
    structure: 6,
    boundaries: 10,
    reusability: 0,
    effectiveness,
  });
  const round = (now, offered, signals = []) =>
    compute("evolve", {
      skillName: "retry",
      current: scores(now),
      signals,
      candidates: [{ strategy: "checklist", body: `Body ${offered}`, scores: scores(offered) }],
    });
  await expect(round(0, 36)).rejects.toThrow("effectiveness");
  expect(await round(10, 30, ["DISCOVERY"])).toMatchObject({
    before: 60,
    best: 80,
    kept: "checklist",
    next: "another-round",
  });
  expect(await round(0, 29)).toMatchObject({ best: 80, kept: null, next: "converged" });
  expect(skill()).toMatch(/^---\nname: "retry".*---\n\nBody 30\n$/s);
  expect((await round(0, 0, ["SKILL_DEFECT"])).next).toBe("out-of-rounds");
  await expect(round(0, 35)).rejects.toThrow("used all of its rounds");
  expect(readJson(home, ".snow/skills/oms/retry/.evolution.json").history).toHaveLength(3);
});
