import type { Plan } from "../../campaign/verification.ts";
import { collect } from "../../ecosystems/registry.ts";
import { findProgram } from "../../platform/programs.ts";
import { readScript } from "../../shell/script.ts";
import { programName } from "../../shell/wrappers.ts";
import type { Tree } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { tailOf } from "../gather/logs.ts";
import { reachOf } from "../seal/commands.ts";
import { Workbench } from "../workbench.ts";
import type { ChosenToolchains } from "./version-managers.ts";

const PROBE_TIMEOUT_SECONDS = 120;

/**
 * Says so when `command` uses a toolchain that is installed and cannot start in the sandbox. That is a fault of the
 * sandbox, and no change to the code can fix it.
 */
export async function brokenToolchain(context: Context, tree: Tree, command: string): Promise<string | null> {
  const { words } = await reachOf(tree, [{ folder: ".", text: command }]);
  const probes = collect(({ commands, toolchain }) =>
    commands?.programs?.some((program) => words.has(program)) ? toolchain?.probe : null,
  ).filter((probe) => findProgram(probe.replace(/ .*/, ""), context.tools.env.PATH));
  if (probes.length === 0) return null;
  return Workbench.during(context, tree, null, async (bench) => {
    for (const probe of probes) {
      const { exit, output } = await bench.run(probe, { timeoutSeconds: PROBE_TIMEOUT_SECONDS });
      if (exit !== 0)
        return `A toolchain cannot start in the sandbox, where "${probe}" fails:\n${context.redact(tailOf(output))}\nInstall the version that the repository asks for, and put its own bin folder on PATH.`;
    }
    return null;
  });
}

/** A line for each toolchain whose version in the sandbox is not the one that the tree pins. */
export async function otherVersions(context: Context, tree: Tree): Promise<string[]> {
  const pins = collect(({ toolchain }) => toolchain?.pins?.map((file) => ({ file, probe: toolchain.probe ?? "" })));
  const texts = await tree.texts(pins.map(({ file }) => file).filter((file) => tree.files.has(file)));
  const pinned = pins.flatMap(({ file, probe }) => {
    // An alias, such as "lts/*", says nothing that can be compared.
    const wanted = texts.get(file)?.match(/^\s*(?:v|[a-z]+-)?(\d+(?:\.\d+)*)/im)?.[1];
    return wanted ? { file, probe, wanted } : [];
  });
  if (pinned.length === 0) return [];
  return Workbench.during(context, tree, null, async (bench) => {
    const lines: string[] = [];
    for (const { file, probe, wanted } of pinned) {
      const { exit, output } = await bench.run(probe, { timeoutSeconds: PROBE_TIMEOUT_SECONDS });
      const found = exit === 0 && output.match(/\d+(\.\d+)+/)?.[0];
      if (found && !`${found}.`.startsWith(`${wanted}.`))
        lines.push(
          `${file} asks for ${probe.replace(/ .*/, "")} ${wanted}, and PATH has ${found}. If that is the cause, put ${wanted} first on PATH.`,
        );
    }
    return lines;
  });
}

/** Says so when the plan uses a stack whose chosen version is not installed, since another would run in its place. */
export function missingVersion({ missing }: ChosenToolchains, { setup, checks }: Plan): string | null {
  const commands = [setup ?? "", ...checks.map(({ run }) => run)].flatMap((text) => readScript(text).commands);
  const words = new Set(commands.flatMap((command) => command.words.map(programName)));
  const used = collect(({ name, commands }) =>
    commands?.programs?.some((program) => words.has(program)) ? [name, ...commands.programs] : null,
  );
  const found = missing.find(({ tool }) => words.has(tool) || used.includes(tool));
  if (!found) return null;
  return `mise is asked for ${found.tool} ${found.version}, which is not installed. Run "mise install" in the checkout.`;
}
