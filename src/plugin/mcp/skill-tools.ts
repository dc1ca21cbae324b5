import { z } from "zod";
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { OmsError } from "../../platform/errors.ts";
import { guidance } from "../content.ts";
import type { Project } from "../project/project.ts";
import { needRoom } from "../session/stages.ts";
import { ambiguity, ambiguitySchema } from "../skills/ambiguity.ts";
import { evolutionSchema, evolve, patternsSchema, skillNameSchema, writeDraft } from "../skills/learning.ts";
import { rankHypotheses, traceSchema } from "../skills/trace.ts";
import { visualSchema, visualVerdict } from "../skills/visual.ts";
import { indexWiki, lintWiki, querySchema, queryWiki } from "../skills/wiki.ts";
import { checked, needed, parsed, tool, words } from "./tool.ts";

/** The skills' arithmetic and linting, which a model would only approximate. */
export const COMPUTATIONS: Readonly<Record<string, (project: Project, data: unknown) => unknown>> = {
  ambiguity: ({ root }, data) => ambiguity(root, checked(ambiguitySchema, data, "data")),
  "trace-rank": (_, data) => rankHypotheses(checked(traceSchema, data, "data")),
  "visual-verdict": (_, data) => visualVerdict(checked(visualSchema, data, "data")),
  "wiki-lint": ({ root }) => lintWiki(root, Date.now()),
  "wiki-index": ({ root }) => indexWiki(root),
  "wiki-query": ({ root }, data) => queryWiki(root, checked(querySchema, data, "data")),
  evolve: ({ host }, data) => evolve(host, checked(evolutionSchema, data, "data")),
};

export const state = tool(
  {
    action: z.enum(["write", "read", "delete", "list", "compute"]),
    mode: z
      .string()
      .regex(/^[a-zA-Z0-9_-]+$/)
      .max(128)
      .optional(),
    data: z.string().max(1_000_000).optional().describe("JSON"),
  },
  (project, { action, mode: given, data }) => {
    if (action === "list")
      return (
        project
          .state()
          .store.map(({ mode }) => mode)
          .join("\n") || "No skill has stored anything."
      );
    const mode = needed(given, "mode");
    if (action === "compute") {
      const compute = Object.hasOwn(COMPUTATIONS, mode) ? COMPUTATIONS[mode] : undefined;
      if (!compute)
        throw new OmsError(`There is no computation ${mode}.`, `There are: ${Object.keys(COMPUTATIONS).join(", ")}.`);
      return JSON.stringify(compute(project, parsed(data ?? "{}", "data")), null, 2);
    }
    if (action === "write") return write(project, mode, JSON.stringify(parsed(needed(data, "data"), "data"), null, 2));
    const found = project.state().store.find((each) => each.mode === mode);
    if (!found) return `Nothing is stored for ${mode}.`;
    if (action === "read") return found.json;
    project.change(() => [{ type: "stored", mode, json: null }]);
    return `Deleted ${mode}.`;
  },
);

function write(project: Project, mode: string, json: string): string {
  project.change(({ store }) => {
    needRoom(store.filter((each) => each.mode !== mode).length, defaults.limits.storeModes, "modes");
    return [{ type: "stored", mode, json }];
  });
  return `Stored ${mode}.`;
}

export const learn = tool(
  {
    summary: words(10_000),
    patterns: z.string().max(50_000).describe("JSON: [{name, description, applicability?}]"),
    skillName: skillNameSchema.optional(),
    maxIterations: z.number().optional().describe("1 to 5; 2 by default."),
  },
  ({ host }, { summary, patterns, skillName, maxIterations = 2 }) => {
    const rounds = Math.min(5, Math.max(1, Math.floor(maxIterations)));
    const draft = writeDraft(
      host,
      skillName,
      summary,
      checked(patternsSchema, parsed(patterns, "patterns"), "patterns"),
      rounds,
    );
    return guidance(host, "learned", { ...draft, rounds });
  },
);
