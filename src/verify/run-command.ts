// Commands that run as a check would, and decide no verdict.

import { join } from "node:path";
import { forceFolder, isDirectPath } from "../platform/folders.ts";
import { FilteredGit } from "../workspace/filters.ts";
import { SUBMODULE_MODE, type Tree } from "../workspace/tree.ts";
import { type CommandImage, collectImages } from "./command-images.ts";
import type { Context } from "./context.ts";
import { dependenciesOf } from "./dependencies/cache.ts";
import { SetupFailure } from "./dependencies/install.ts";
import { boundedLog, endingOf } from "./gather/logs.ts";
import { withTrustedSetup } from "./seal/trusted-setup.ts";
import { Workbench } from "./workbench.ts";

const IMAGES = "oms-images";
const MIN_TIMEOUT_SECONDS = 600;
const MAX_OUTPUT_CHARS = 60_000;

export interface CommandOptions {
  timeoutSeconds?: number;
  outputChars?: number;
  /** Gives the checkout the files of the base too, under `BASE_REF`. */
  showBase?: boolean;
}

export interface CommandResult {
  exit: number | null;
  output: string;
  durationMs: number;
  images?: CommandImage[];
}

export async function runCommand(
  context: Context,
  tree: Tree,
  base: Tree | null,
  command: string,
  { timeoutSeconds = timeoutOf(context), outputChars = MAX_OUTPUT_CHARS, showBase = false }: CommandOptions = {},
): Promise<CommandResult> {
  const shown = showBase ? { ...context, shownBase: base ?? tree } : context;
  const result = await onBench(shown, tree, base, async (bench) => {
    forceFolder(bench.places.tmp, IMAGES);
    const outcome = await bench.run(command, { timeoutSeconds, env: { OMS_IMAGES: join(bench.inside.tmp, IMAGES) } });
    return { ...outcome, ...collectImages(join(bench.places.tmp, IMAGES)) };
  });
  if (result instanceof SetupFailure) return { exit: 1, output: result.problem, durationMs: 0 };
  const ending = result.ended ? `\nThe command ${endingOf(result)}.` : "";
  const output = context.redact(boundedLog(result.output, outputChars)) + ending;
  const { exit, durationMs, images, refusals } = result;
  return { exit, output: [output, ...refusals].join("\n"), durationMs, images };
}

export async function formatTree(context: Context, tree: Tree, base: Tree | null, format: string): Promise<string> {
  const { store, copies } = context;
  const git = new FilteredGit(context.checkout, context.git.gitDir, context.git.objectFolder);
  const result = await onBench(context, tree, base, async (bench) => {
    context.progress(`format: ${format}`);
    if ((await bench.run(format, { timeoutSeconds: timeoutOf(context) })).exit !== 0) return tree.id;
    // The checkout's own .git is now the formatter's, so Git is never pointed at it. Only tracked files are read back.
    const options = { workTree: bench.places.work, indexFile: join(store.newFolder(), "index") };
    const tracked = [...tree.files]
      .filter(
        ([path, { mode }]) =>
          mode !== SUBMODULE_MODE &&
          isDirectPath(options.workTree, path) &&
          !copies.files.some((copy) => copy.path === path),
      )
      .flatMap(([, { rawPath }]) => [rawPath, Buffer.from([0])]);
    await git.bytes(["read-tree", tree.id], options);
    const updated = await git.attempt(["update-index", "--remove", "-z", "--stdin"], {
      ...options,
      input: Buffer.concat(tracked),
    });
    return updated.ok ? git.text(["write-tree"], options) : tree.id;
  });
  return result instanceof SetupFailure ? tree.id : result;
}

async function onBench<Result>(
  context: Context,
  tree: Tree,
  base: Tree | null,
  work: (bench: Workbench) => Promise<Result>,
): Promise<Result | SetupFailure> {
  try {
    return await Workbench.during(
      context,
      tree,
      await dependenciesOf(context, await withTrustedSetup(context, base, tree), base),
      work,
    );
  } catch (error) {
    if (error instanceof SetupFailure) return error;
    throw error;
  }
}

function timeoutOf({ plan }: Context): number {
  return Math.max(MIN_TIMEOUT_SECONDS, ...plan.checks.map((check) => check.timeoutSeconds));
}
