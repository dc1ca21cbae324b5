// Sets a model up in its worktree: its role, its instructions and what it may touch.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { EngineName, JobKind } from "../campaign/job/events.ts";
import type { RoleName } from "../config/config.ts";
import { renderSkill } from "../config/skills.ts";
import type { Confinement, Conversation, Engine } from "../engines/engine.ts";
import { engines } from "../engines/engines.ts";
import { must } from "../platform/errors.ts";
import { readIfPresent } from "../platform/files.ts";
import { clip, fenced } from "../platform/text.ts";
import { controlFolder, gitViewFolder, scratchFolder } from "../runtime/paths.ts";
import { SYSTEM_FOLDERS } from "../sandbox/sandbox.ts";
import { toolchains } from "../verify/toolchains.ts";
import { provisionedEnv } from "../verify/verifier.ts";
import { makeGitView } from "../workspace/git-view.ts";
import type { Worktree } from "../workspace/worktree.ts";
import type { JobContext } from "./context.ts";

const MAX_INSTRUCTION_CHARS = 100_000;

/** With no Codex, the reflection's model advises: it is the strongest that the roster has. */
const ADVISORS: Record<EngineName, RoleName> = { codex: "oms.exec-advisor", claude: "oms.bounded-dreamer" };
const ROLES: Partial<Record<JobKind, Partial<Record<EngineName, RoleName>>>> = {
  advice: ADVISORS,
  ruling: ADVISORS,
  propose: ADVISORS,
  work: { claude: "oms.ticket-executor", codex: "oms.goal-long-executor" },
  grade: { claude: "oms.grader.claude", codex: "oms.grader.codex" },
  reflect: { claude: "oms.bounded-dreamer" },
};

export function engineOf({ job }: JobContext): Engine {
  return engines[must(job.engine, "engine")];
}

export async function conversationFor(context: JobContext, worktree: Worktree, skill: string): Promise<Conversation> {
  const { services, job } = context;
  const engine = must(job.engine, "engine");
  const control = controlFolder(services.repository, job.id);
  mkdirSync(control, { recursive: true, mode: 0o700 });
  const pane = must(job.pane, "pane");
  const silent = job.interruption?.cause === "silent";
  return {
    model: services.config.models[must(ROLES[job.kind]?.[engine], `role for ${job.kind}`)],
    instructions: `${renderSkill(skill)}\n\n${renderSkill("house-rules", { files: await instructionFiles(context) })}`,
    opening: renderSkill("opening", { resumed: job.session !== null, silent, worker: job.kind === "work" }),
    session: job.session,
    controlFolder: control,
    checkout: services.repository.root,
    confinement: await confine(context, worktree),
    pane: {
      screen: () => services.tmux.screen(pane),
      press: async (key) => void (await services.tmux.tryRun("send-keys", "-t", pane, key)),
    },
    onSession: (session) => context.post({ type: "job.conversing", session }),
    onAction: (action, tokens) => context.progress(action, tokens),
    onDialog: (screen) => context.post({ type: "job.held", screen }),
    onAllowanceUsed: (until, message) => services.facts.inbox.post({ type: "engine.parked", engine, until, message }),
  };
}

async function confine(context: JobContext, worktree: Worktree): Promise<Confinement> {
  const { services, campaign, job } = context;
  const { repository, config } = services;
  const scratch = scratchFolder(repository, job.id);
  mkdirSync(join(scratch, "home"), { recursive: true, mode: 0o700 });
  const ignore = [...engineOf(context).litter, ...(worktree.provided ?? [])];
  const gitDir = gitViewFolder(repository, job.id);
  const view = await makeGitView(repository, worktree, gitDir, ignore);
  const hidden = [repository.root, repository.commonDir];
  const tools = toolchains(process.env, hidden);
  const works = job.kind === "work";
  const env = { ...tools.env, HOME: join(scratch, "home"), TMPDIR: scratch };
  const provided = works
    ? { ...provisionedEnv(worktree.path, tools.env.PATH ?? "", campaign.plan.setup), ...campaign.plan.env }
    : {};
  return {
    worktree: worktree.path,
    gitDir,
    scratch,
    readPaths: [...SYSTEM_FOLDERS, ...tools.readPaths, ...view],
    env: { ...env, ...provided, GIT_OPTIONAL_LOCKS: "0" },
    domains: works ? config.allowed_domains : [],
  };
}

/** From the commit that the work stands on, so that a worker cannot write its own grader's instructions. */
async function instructionFiles(context: JobContext): Promise<{ name: string; text: string }[]> {
  const { services, campaign, ticket, job } = context;
  const commit = (ticket.kind === "issue" && ticket.base) || campaign.base;
  const found = await Promise.all(
    ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"].map(async (name) => {
      const blob = await services.git.text(["cat-file", "--batch=%(objecttype)", "--follow-symlinks"], {
        input: `${commit}:${name}\n`,
      });
      return { name, text: blob.startsWith("blob\n") ? blob.slice("blob\n".length) : null };
    }),
  );
  if (services.config.personal_instructions && job.kind === "work") {
    const personal = Object.values(engines).map((engine) => readIfPresent(engine.personalInstructions()));
    found.push(...personal.map((text) => ({ name: "The operator's own instructions", text })));
  }
  return found.flatMap(({ name, text }, index) =>
    text && found.findIndex((other) => other.text === text) === index
      ? [{ name, text: fenced(clip(text, MAX_INSTRUCTION_CHARS)) }]
      : [],
  );
}
