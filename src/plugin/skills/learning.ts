import { join } from "node:path";
import { z } from "zod";
import rules from "../../../config/plugin/skills.json" with { type: "json" };
import { sha256 } from "../../platform/digest.ts";
import { OmsError } from "../../platform/errors.ts";
import { readIfPresent, writeAtomic } from "../../platform/files.ts";
import { readSettingsFile } from "../../platform/settings-file.ts";
import { oneLine } from "../../platform/text.ts";
import { namesOf, withFrontMatter } from "../content.ts";
import type { Host } from "../hosts/host.ts";

const { weights, convergesAt, maxCandidates } = rules.learn;
const text = z.string().trim().min(1);

export const skillNameSchema = z
  .string()
  .regex(/^[a-zA-Z0-9][\w-]*$/)
  .max(100);
export const patternsSchema = z
  .array(z.object({ name: text, description: text, applicability: z.string().optional() }))
  .min(1)
  .max(100);

/** Each dimension is scored from 0 to its weight. */
const scoresSchema = z.object(
  Object.fromEntries(Object.entries(weights).map(([name, weight]) => [name, z.number().min(0).max(weight)])),
);

export const evolutionSchema = z.object({
  skillName: skillNameSchema,
  current: scoresSchema,
  candidates: z
    .array(z.object({ strategy: text, body: text.max(100_000), scores: scoresSchema }))
    .max(maxCandidates)
    .default([]),
  signals: z.array(z.enum(["DISCOVERY", "OPTIMIZATION", "SKILL_DEFECT", "EXECUTION_LAPSE"])).max(100),
});

const recordSchema = z.looseObject({
  best: z.number().nullable().default(null),
  roundsLeft: z.number().default(2),
  history: z.array(z.unknown()).default([]),
});
type SkillRecord = z.output<typeof recordSchema>;

function learnedSkill(
  host: Host,
  name: string,
): { path: string; record: SkillRecord; update(changes: Partial<SkillRecord>): void } {
  if (namesOf("skills").includes(name.toLowerCase()))
    throw new OmsError(`${name} is one of OMS's own skills.`, "Choose another skillName.");
  const recordPath = join(host.skillFolder(name), ".evolution.json");
  const record = readSettingsFile(recordPath, recordSchema) ?? recordSchema.parse({});
  const update = (changes: object): void =>
    writeAtomic(recordPath, JSON.stringify({ ...record, ...changes }, null, 2), 0o644);
  return { path: join(host.skillFolder(name), "SKILL.md"), record, update };
}

/** A skill that is already there keeps its text, and gains the patterns that it lacks. */
export function writeDraft(
  host: Host,
  given: string | undefined,
  summary: string,
  patterns: z.output<typeof patternsSchema>,
  rounds: number,
): { name: string; path: string } {
  const name = given ?? `learned-${sha256(summary).slice(0, 8)}`;
  const { path, record, update } = learnedSkill(host, name);
  const before =
    readIfPresent(path) ??
    withFrontMatter({ name: host.skillId(name).replace(/^oms\//, ""), description: oneLine(summary, 300) }, summary);
  const added = patterns
    .map(
      (pattern) =>
        `\n## ${oneLine(pattern.name, 200)}\n\n${pattern.description}\n${pattern.applicability ? `\nUse it when: ${pattern.applicability}\n` : ""}`,
    )
    .filter((section) => !before.includes(section));
  writeAtomic(path, before + added.join(""), 0o644);
  // The old score was for the old text.
  update({ best: added.length > 0 ? null : record.best, roundsLeft: rounds });
  return { name, path };
}

/** One round of evolution. The text is replaced only by a candidate that scores above every earlier version. */
export function evolve(
  host: Host,
  { skillName, current, candidates, signals }: z.output<typeof evolutionSchema>,
): object {
  const { path, record, update } = learnedSkill(host, skillName);
  const present = readIfPresent(path);
  if (present === null) throw new OmsError(`There is no learned skill ${skillName}.`, "Call the learn tool first.");
  if (record.roundsLeft <= 0)
    throw new OmsError(`${skillName} has used all of its rounds.`, "Report the result to the user.");
  const total = (scores: Record<string, number>): number =>
    Object.values(scores).reduce((sum, score) => sum + score, 0);
  const bar = record.best ?? total(current);
  const [winner] = candidates
    .filter(({ scores }) => total(scores) > bar)
    .sort((one, other) => total(other.scores) - total(one.scores));
  const frontMatter = /^---\r?\n.*?\n---\r?\n/s;
  if (winner)
    writeAtomic(
      path,
      `${frontMatter.exec(present)?.[0] ?? ""}\n${winner.body.replace(frontMatter, "").trim()}\n`,
      0o644,
    );
  const round = { before: bar, best: winner ? total(winner.scores) : bar, kept: winner?.strategy ?? null, signals };
  const roundsLeft = record.roundsLeft - 1;
  update({ best: round.best, roundsLeft, history: [...record.history.slice(-99), round] });
  return {
    ...round,
    roundsLeft,
    next:
      round.best >= convergesAt && signals.length === 0
        ? "converged"
        : roundsLeft > 0
          ? "another-round"
          : "out-of-rounds",
  };
}
