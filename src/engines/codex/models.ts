// The models that Codex itself lists, and those that it has marked for replacement.
import { z } from "zod";
import type { HealthCheck } from "../../platform/health-check.ts";
import type { Call } from "./app-server.ts";

const listSchema = z.object({
  data: z.array(z.object({ model: z.string(), hidden: z.boolean().optional(), upgrade: z.string().nullish() })),
});
export type ListedModel = z.infer<typeof listSchema>["data"][number];

export async function listedModels(call: Call): Promise<ListedModel[]> {
  return (await call("model/list", { includeHidden: true, limit: 200 }, listSchema)).data;
}

/** Those that are not themselves on the way out. */
export function currentModels(listed: readonly ListedModel[]): string[] {
  return listed.filter(({ hidden, upgrade }) => !hidden && !upgrade).map(({ model }) => model);
}

export function judgeModels(used: readonly string[], listed: readonly ListedModel[]): HealthCheck {
  const name = "codex models";
  const doubts = used.flatMap((id) => {
    const entry = listed.find(({ model }) => model === id);
    if (!entry) return [`Codex does not list ${id}.`];
    return entry.upgrade ? [`Codex marks ${id} for replacement by ${entry.upgrade}.`] : [];
  });
  if (doubts.length === 0) return { name, status: "ok", detail: used.join(", "), fix: "" };
  const fix = `Nothing yet: OMS asks if one is refused. Or name another under "models" in ~/.oms/config/oms-config.json: ${currentModels(listed).join(", ")}.`;
  return { name, status: "warn", detail: doubts.join(" "), fix };
}
