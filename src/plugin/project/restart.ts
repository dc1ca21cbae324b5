// A session that is stopped before done leaves unverified edits. The next one keeps them out of its seal, so that
// stopping and starting again is no way to change a sealed test or check.
import defaults from "../../../config/plugin/defaults.json" with { type: "json" };
import { GIVEN_CHECK, type Seal, type Stopped } from "../session/state.ts";
import type { Project } from "./project.ts";
import { readSettings } from "./seal.ts";

export async function whatIsLeft(project: Project): Promise<Stopped["left"]> {
  const { files } = project;
  return { tree: await files.tree(), settings: await readSettings(project), head: await files.head() };
}

/** Whether the turn in which the session was stopped is still going on. A host that was killed never ends it. */
export function isSameTurn({ turnEnded, at }: Stopped): boolean {
  return !turnEnded && Date.now() - Date.parse(at) < defaults.leftAfterHours * 3_600_000;
}

/** With `byModel` false the user has spoken first, as after an interruption, so the latest edits may be theirs. */
export async function endStoppingTurn(project: Project, byModel: boolean): Promise<void> {
  const { stopped } = project.state();
  if (!stopped || stopped.turnEnded) return;
  const left = byModel && isSameTurn(stopped) ? await whatIsLeft(project) : stopped.left;
  project.change(() => [{ type: "stopping-turn-ended", left }]);
}

/**
 * `fresh` seals the files as they are. This takes out of it what the stopped session changed, and names those paths.
 * What the user has edited since is theirs, and so is everything once they have made a commit or changed branch.
 */
export async function withoutStoppedWork(project: Project, fresh: Seal): Promise<{ seal: Seal; paths: string[] }> {
  const { files } = project;
  const { stopped } = project.state();
  const nothing = { seal: fresh, paths: [] };
  if (!stopped) return nothing;
  const { seal } = stopped;
  const now = await whatIsLeft(project);
  const left = isSameTurn(stopped) ? now : stopped.left;
  if (left.head !== now.head || !(await files.has(seal.commit)) || !(await files.has(left.tree))) return nothing;
  const edited = new Set(await files.changed(left.tree, fresh.tree));
  const paths = (await files.changed(seal.tree, left.tree)).filter((path) => !edited.has(path));
  const keepsPlan = left.settings === now.settings && (paths.length > 0 || left.settings !== seal.settings);
  if (paths.length === 0 && !keepsPlan) return nothing;
  const tree = await files.withFilesOf(fresh.tree, seal.tree, paths);
  const earlier = seal.plan.checks.filter(({ name }) => name !== GIVEN_CHECK);
  const checks = [
    ...earlier,
    ...fresh.plan.checks.filter(({ name, run }) => name === GIVEN_CHECK && !earlier.some((check) => check.run === run)),
  ];
  const plan = keepsPlan && earlier.length > 0 ? { plan: { ...seal.plan, checks }, settings: seal.settings } : {};
  return { seal: { ...fresh, ...plan, tree, commit: await files.commit(tree, null) }, paths };
}
