// Whether the checks still do their job once their tools have new versions.
import { commandLine } from "../../campaign/verification-text.ts";
import { ecosystemsOf, isConfiguration, isFixture, isManifest } from "../../ecosystems/paths.ts";
import { composedEntry, type Tree, type TreeEntry } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { kindOf } from "../planning/check-kind.ts";
import type { Seal } from "../seal/seal.ts";
import { Workbench } from "../workbench.ts";
import type { CheckRun } from "./checks.ts";

const MAX_FAULTY_FILES = 200;

/**
 * Why new versions of the tools cannot pass unasked, or null if they can. That the same tests ran, with their
 * assertions on, is judged as for any change. This adds a canary for the tools: a fault that is planted in the source.
 */
export async function doubtAboutUpgrade(
  context: Context,
  { base, candidate, baseRuns }: { base: Tree; candidate: Tree; baseRuns: readonly CheckRun[] },
  seal: Seal,
): Promise<string | null> {
  if (baseRuns.length === 0) return "the checks could not run on the base";
  const tests = context.plan.checks.filter((check) => kindOf(check) === "test");
  const unlisted = tests.find(({ name }) => !baseRuns.find((run) => run.name === name)?.census?.tests.length);
  if (unlisted) return `the check ${unlisted.name} lists no tests, so OMS cannot tell that the same ones ran`;

  const checksThatMissFault = async (tree: Tree, names: readonly string[]): Promise<string[]> =>
    Workbench.during(context, await withFault(tree, seal), await dependenciesOf(context, tree, base), async (bench) => {
      const missed: string[] = [];
      for (const check of context.plan.checks.filter(({ name }) => names.includes(name))) {
        context.progress(`planted fault: ${check.name} started`);
        const { exit } = await bench.run(commandLine(check), { timeoutSeconds: check.timeoutSeconds, cwd: check.cwd });
        context.progress(`planted fault: ${check.name} ${exit === 0 ? "missed it" : "caught it"}`);
        if (exit === 0) missed.push(check.name);
      }
      return missed;
    });
  const everyCheck = context.plan.checks.map(({ name }) => name);
  const missedNow = await checksThatMissFault(candidate, everyCheck);
  const missedBefore = missedNow.length > 0 ? await checksThatMissFault(base, missedNow) : [];
  const weaker = missedNow.find((name) => !missedBefore.includes(name));
  return weaker ? `the check ${weaker} now passes on a planted fault that it caught on the base` : null;
}

async function withFault(tree: Tree, { isTestFile, checkFiles }: Seal): Promise<Tree> {
  const faultFor = (path: string): string | undefined =>
    ecosystemsOf(path).find(({ seal }) => seal?.fault)?.seal?.fault;
  // A fault in a check's own script would fail it before its tool had started.
  const isProduct = (path: string): boolean =>
    !checkFiles.has(path) && ![isTestFile, isConfiguration, isManifest, isFixture].some((matches) => matches(path));
  const paths = tree.paths.filter(
    (path) => tree.files.get(path)?.mode === "100644" && faultFor(path) && isProduct(path),
  );
  // Spread over the tree, so that each package's checks meet one.
  const step = Math.ceil(paths.length / MAX_FAULTY_FILES);
  const edits = new Map<string, TreeEntry>();
  for (const [path, text] of await tree.texts(paths.filter((_, index) => index % step === 0)))
    edits.set(path, composedEntry(path, `${text}\n${faultFor(path)}\n`));
  return tree.with(edits);
}
