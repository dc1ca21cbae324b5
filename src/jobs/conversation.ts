// Sets a model up in its worktree: its role, its instructions and what it may touch.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { renderSkill } from "../config/skills.ts";
import type { Confinement, Conversation, Engine } from "../engines/engine.ts";
import { engines } from "../engines/engines.ts";
import { must } from "../platform/errors.ts";
import { forceFolder, holdFolder } from "../platform/folders.ts";
import { privateTempFolder } from "../platform/private-temp.ts";
import { controlFolder, gitViewFolder, scratchFolder } from "../runtime/paths.ts";
import { hiddenInSystem, SYSTEM_FOLDERS } from "../sandbox/sandbox.ts";
import { crossingFor } from "../verify/access/crossing.ts";
import { toolchainsFor } from "../verify/access/version-managers.ts";
import { provisionedEnv } from "../verify/verifier.ts";
import { lendIndex, makeGitView } from "../workspace/git-view.ts";
import type { Worktree } from "../workspace/worktree.ts";
import type { JobContext } from "./context.ts";
import { houseRules } from "./house-rules.ts";
import { modelFor } from "./models.ts";

export function engineOf({ job }: JobContext): Engine {
  return engines[must(job.engine, "engine")];
}

export async function conversationFor(context: JobContext, worktree: Worktree, skill: string): Promise<Conversation> {
  const { services, job } = context;
  const engine = must(job.engine, "engine");
  const control = controlFolder(services.repository, job.folder ?? job.id);
  mkdirSync(control, { recursive: true, mode: 0o700 });
  const scratch = scratchFolder(services.repository, job.id);
  privateTempFolder();
  mkdirSync(scratch, { recursive: true, mode: 0o700 });
  const hasScratch = holdFolder(scratch);
  const skills = job.kind === "work" ? [skill, `${engine}-worker`] : [skill];
  const silent = job.interruption?.cause === "silent";
  const excess = job.interruption?.cause === "limit" && job.interruption.message;
  const confinement = await confine(context, worktree, scratch);
  const domains = confinement.domains.join(", ");
  return {
    model: modelFor(context),
    // Nothing here is particular to the ticket, so that one job's prompt is cached for the next.
    instructions: [...skills.map((name) => renderSkill(name, { domains })), await houseRules(context)].join("\n\n"),
    opening: renderSkill("opening", {
      resumed: job.session !== null,
      reviewed: job.folder !== undefined,
      silent,
      excess,
      standIns: confinement.standIns?.join(" and "),
      worker: job.kind === "work",
    }),
    session: job.session,
    controlFolder: control,
    checkout: services.repository.root,
    confinement,
    hasScratch,
    pane: services.tmux.terminal(must(job.pane, "pane")),
    patience: { idleMs: services.config.idle_seconds * 1000, progressMs: context.progressMs },
    onSession: (session) => context.post({ type: "job.conversing", session }),
    onAction: (action, tokens) => context.progress(action, tokens),
    onDialog: (screen) => context.post({ type: "job.held", screen }),
    onAllowanceUsed: (until, message) => services.facts.inbox.post({ type: "engine.parked", engine, until, message }),
  };
}

async function confine(context: JobContext, worktree: Worktree, scratch: string): Promise<Confinement> {
  const { services, campaign, job } = context;
  const { repository, config } = services;
  forceFolder(scratch, "home");
  const ignore = worktree.provided ?? [];
  const gitDir = gitViewFolder(repository, job.id);
  const view = await makeGitView(repository, worktree, gitDir, ignore);
  if (job.kind === "work") lendIndex(gitDir, scratch);
  const hidden = [repository.root, repository.commonDir];
  const tools = crossingFor("role", { tools: toolchainsFor(repository.root, hidden) });
  for (const [name, text] of Object.entries(tools.homeFiles)) {
    rmSync(join(scratch, "home", name), { recursive: true, force: true });
    writeFileSync(join(scratch, "home", name), text);
  }
  const beside = ignore.filter((path) => path.startsWith("../")).map((path) => join(worktree.path, path));
  const works = job.kind === "work";
  const env = { ...tools.env, HOME: join(scratch, "home"), TMPDIR: scratch };
  const provided = works
    ? { ...provisionedEnv(worktree.path, tools.env.PATH ?? "", campaign.plan.setup), ...campaign.plan.env }
    : {};
  return {
    worktree: worktree.path,
    gitDir,
    scratch,
    readPaths: [...SYSTEM_FOLDERS, ...tools.readPaths, ...view, ...beside],
    standIns: Object.keys(worktree.replacedLinks),
    env: { ...env, GIT_OPTIONAL_LOCKS: "0" },
    projectEnv: provided,
    hiddenPaths: hiddenInSystem(hidden),
    domains: works ? config.allowed_domains : [],
  };
}
