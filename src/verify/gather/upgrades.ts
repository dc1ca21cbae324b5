// Whether the checks still do their job once their tools have new versions.
import { posix } from "node:path";
import type { Check } from "../../campaign/verification.ts";
import { commandLine } from "../../campaign/verification-text.ts";
import { ecosystemsOf, isConfiguration, isFixture, isManifest } from "../../ecosystems/paths.ts";
import { clip } from "../../platform/text.ts";
import { SCRIPTS } from "../../shell/called.ts";
import { isInert, nameOf, staticCheckOf } from "../../shell/programs.ts";
import { composedEntry, type Tree, type TreeEntry } from "../../workspace/tree.ts";
import type { Context } from "../context.ts";
import { dependenciesOf } from "../dependencies/cache.ts";
import { kindOf } from "../planning/check-kind.ts";
import { readingOf } from "../seal/commands.ts";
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

  const missingFault = async (tree: Tree, probes: readonly Probe[]): Promise<Probe[]> =>
    Workbench.during(context, await withFault(tree, seal), await dependenciesOf(context, tree, base), async (bench) => {
      const missed: Probe[] = [];
      for (const probe of probes) {
        const { title, command, ...options } = probe;
        context.progress(`planted fault: ${title} started`);
        const { exit } = await bench.run(command, options);
        context.progress(`planted fault: ${title} ${exit === 0 ? "missed it" : "caught it"}`);
        if (exit === 0) missed.push(probe);
      }
      return missed;
    });
  const changedWords = seal.configuration.flatMap(({ lines }) => lines?.join(" ").match(/[\w-]+/g) ?? []);
  const probes = await Promise.all(context.plan.checks.map((check) => probesOf(check, base, changedWords)));
  const missedNow = await missingFault(candidate, probes.flat());
  const missedBefore = missedNow.length > 0 ? await missingFault(base, missedNow) : [];
  const weaker = missedNow.find((probe) => !missedBefore.includes(probe));
  return weaker ? `${weaker.title} now passes on a planted fault that it caught on the base` : null;
}

interface Probe extends Pick<Check, "cwd" | "timeoutSeconds"> {
  title: string;
  command: string;
}

/**
 * In `lint && test`, one tool would catch the fault for another that no longer does. So each linter also runs alone, as
 * does each program whose name is among `changedWords`, the words of the lines that raise versions.
 */
async function probesOf(check: Check, base: Tree, changedWords: readonly string[]): Promise<Probe[]> {
  const { name, run, cwd, timeoutSeconds } = check;
  const { calls } = await readingOf(base, [{ folder: cwd ?? ".", text: run }]);
  const leaves = calls.filter(({ called, inner }) => called.length === 0 && !isInert(inner));
  const alone =
    leaves.length > 1
      ? leaves.filter(({ inner }) => staticCheckOf(inner) || changedWords.includes(nameOf(inner[0])))
      : [];
  return [
    { title: `the check ${name}`, command: commandLine(check), cwd, timeoutSeconds },
    ...alone.map(({ line, within, cwd: folder }) => {
      const scripts = SCRIPTS.find(
        ({ manifest }) => within === "script" && base.files.has(posix.join(folder, manifest)),
      );
      const command = commandLine({ cwd: folder, run: scripts?.asScript?.(line) ?? line });
      return { title: `\`${clip(line, 100)}\``, command, cwd: folder, timeoutSeconds };
    }),
  ];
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
