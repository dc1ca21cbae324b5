// Which model a job gets, and what the operator is offered when its provider refuses it.
import type { EngineName, JobKind } from "../campaign/job/events.ts";
import { replacementFor } from "../campaign/state.ts";
import type { Model, RoleName } from "../config/config.ts";
import { engines } from "../engines/engines.ts";
import { must } from "../platform/errors.ts";
import { controlFolder } from "../runtime/paths.ts";
import type { JobContext } from "./context.ts";

/** With no Codex, the reflection's model advises: it is the strongest that the roster has. */
const ADVISORS: Record<EngineName, RoleName> = { codex: "oms.exec-advisor", claude: "oms.bounded-dreamer" };
const ROLES: Partial<Record<JobKind, Partial<Record<EngineName, RoleName>>>> = {
  advice: ADVISORS,
  answer: ADVISORS,
  ruling: ADVISORS,
  propose: ADVISORS,
  work: { claude: "oms.ticket-executor", codex: "oms.goal-long-executor" },
  grade: { claude: "oms.grader.claude", codex: "oms.grader.codex" },
  reflect: { claude: "oms.bounded-dreamer" },
};

function configuredModel({ services, job }: JobContext): Model {
  return services.config.models[must(ROLES[job.kind]?.[must(job.engine, "engine")], `role for ${job.kind}`)];
}

export function modelFor(context: JobContext): Model {
  const model = configuredModel(context);
  return { ...model, id: replacementFor(context.campaign, model.id) };
}

export async function modelChoice(context: JobContext): Promise<{ configured: string; offered: string[] }> {
  const { services, job } = context;
  const listed = await engines[must(job.engine, "engine")]
    .listModels(controlFolder(services.repository, job.id))
    .catch((error) => {
      services.log.warn({ err: error }, "the models were not listed");
      return [];
    });
  return { configured: configuredModel(context).id, offered: listed.filter((id) => id !== modelFor(context).id) };
}
