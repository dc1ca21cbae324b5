// The commands that could become checks, each with what it does and what stands in its way.
import type { CheckKind } from "../../campaign/verification.ts";
import { type Call, follow } from "../../shell/follow.ts";
import { nameOf } from "../../shell/programs.ts";
import { unwrap } from "../../shell/wrappers.ts";
import { kindOf } from "./check-kind.ts";
import type { Checkout } from "./checkout.ts";
import { type DetectedProject, holds } from "./projects.ts";
import type { Job, Obstacle, Step } from "./steps.ts";
import { missingTool } from "./tools.ts";
import { obstacleIn, worstOf } from "./words.ts";

export interface Candidate extends Step {
  /** Null when nothing tells. It is then run like a linter, and is taken to test nothing. */
  kind: CheckKind | null;
  /** The name that its manifests give it. */
  name?: string;
  /** Null when the manifests gave it. */
  job: Job | null;
  /** Its own project, then the others whose commands it runs. */
  projects: DetectedProject[];
  calls: Call[];
  obstacle: Obstacle | null;
  /** As CI has it, without its variables. */
  written?: string;
  /** Whether it runs a script, a target or a file of the repository. */
  isOwn?: boolean;
  /** Whether it is one command, and no loop, condition or pipeline. */
  isSimple?: boolean;
  /** Whether it only makes files for the steps after it, as `cp .env.example .env` does. */
  prepares?: boolean;
}

export const callsOf = ({ run, cwd }: Pick<Step, "run" | "cwd">, root: Checkout): Call[] =>
  follow([{ text: run, folder: cwd }], root).calls;

/** The projects that the calls work on: by their programs where those tell, else by their folder. */
export function projectsOf(calls: readonly Call[], cwd: string, all: readonly DetectedProject[]): DetectedProject[] {
  const nearest = (folder: string, among: readonly DetectedProject[]): DetectedProject[] =>
    among
      .filter((project) => holds(project.folder, folder))
      .sort(
        (left, right) =>
          right.folder.length - left.folder.length + (Number(right.folder !== ".") - Number(left.folder !== ".")),
      )
      .slice(0, 1);
  const found = calls.flatMap(({ words, cwd }) => {
    const programs = unwrap(words).layers.map(([program = ""]) => nameOf(program));
    const able = all.filter(({ ecosystem: { commands } }) =>
      programs.some((program) => commands?.programs?.includes(program) || commands?.staticChecks?.includes(program)),
    );
    return nearest(cwd, able);
  });
  const placed = nearest(cwd, [
    ...all.filter(({ isFallback, checks }) => !isFallback && checks.length > 0),
    ...all.filter(({ isFallback }) => isFallback),
  ]);
  return [...new Set(found.length > 0 ? found : placed)];
}

export function fromManifests(project: DetectedProject, all: readonly DetectedProject[], root: Checkout): Candidate[] {
  const { folder: cwd, source } = project;
  const candidateOf = ({ name, run }: DetectedProject["checks"][number]): Candidate => {
    const calls = callsOf({ run, cwd }, root);
    // The ecosystem has fitted its own command to the sandbox, but not the repository's scripts.
    const inner = calls.filter(({ within }) => within !== "line");
    const obstacle = worstOf(inner.map(obstacleIn)) ?? missingTool(inner, all, root);
    const projects = [...new Set([project, ...(inner.length > 0 ? projectsOf(inner, cwd, all) : [])])];
    return { name, run, cwd, source, kind: kindOf({ name }), job: null, projects, calls, obstacle, isSimple: true };
  };
  const usual = project.checks.map(candidateOf);
  if (usual.some(({ kind, obstacle }) => kind === "test" && !obstacle)) return usual;
  const spares = project.spareTests?.map((run) => candidateOf({ name: "test", run })) ?? [];
  return [...usual, ...spares.filter(({ obstacle }) => !obstacle).slice(0, 1)];
}
