// The plan comes from the base's CI, so a step that a change takes out still runs once. After a merge it never would again.

import { posix } from "node:path";
import { unixText } from "../../platform/text.ts";
import { follow } from "../../shell/follow.ts";
import { readScript } from "../../shell/script.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { CiFiles } from "../planning/checkout.ts";
import { githubJobs } from "../planning/github.ts";
import { gitlabJobs } from "../planning/gitlab.ts";
import { kindOfCalls } from "../planning/words.ts";
import type { ConfigurationChange } from "./configuration.ts";

const isYaml = (path: string): boolean => /\.ya?ml$/.test(path);

/** The checks of the base's CI that the candidate's no longer runs, or allows to fail. `planned` are the plan's commands. */
export async function droppedSteps(
  base: Tree,
  candidate: Tree,
  changed: readonly string[],
  planned: readonly string[],
): Promise<ConfigurationChange[]> {
  const edited = changed.filter(isYaml);
  if (edited.length === 0) return [];
  const [before, after] = [await stepsOf(base), await stepsOf(candidate)];
  const isCheck = (text: string): boolean =>
    planned.some((run) => run.endsWith(text)) ||
    kindOfCalls(follow([{ text, folder: "." }], { has: () => false, read: () => "", paths: [] }).calls) !== null;
  return [...before]
    .filter(([key, { text }]) => !after.has(key) && isCheck(text))
    .map(([, { text, source }]) => ({
      // The step may stand in an action or a file that its workflow includes.
      path: edited.find((path) => source.startsWith(path)) ?? edited[0] ?? "",
      install: false,
      lines: [`-step of ${source}: ${text}`],
    }));
}

/** The statements whose failure stops a change, by their folder and text. */
async function stepsOf(tree: Tree): Promise<Map<string, { text: string; source: string }>> {
  const texts = await tree.texts(tree.paths.filter(isYaml));
  const files: CiFiles = {
    read: (path) => unixText(texts.get(posix.normalize(path)) ?? ""),
    list: (folder) => [...texts.keys()].flatMap((path) => (posix.dirname(path) === folder ? posix.basename(path) : [])),
  };
  const steps = new Map<string, { text: string; source: string }>();
  for (const { scripts, source } of [...githubJobs(files), ...gitlabJobs(files)])
    for (const script of scripts.filter(({ isName, obstacle }) => !isName && !obstacle?.isHarmful))
      for (const { text, cwd, mayFail } of readScript(script.text, script.cwd).commands.map((one) => one.statement))
        if (!mayFail) steps.set(`${cwd} ${text}`, { text, source });
  return steps;
}
