// Chooses what to mutate. Every changed line gets a mutant or is reported as untried, unless all that changed on it is inert.
import type { Proof } from "../../campaign/verification.ts";
import { isCode } from "../../ecosystems/paths.ts";
import type { Mutant, Site } from "../../ecosystems/proof.ts";
import { isComment, isError } from "../../syntax/parse.ts";
import { contains, findAll, visit } from "../../syntax/walk.ts";
import { type ChangedFile, type Code, isTestCode, linesIn, MAX_FILES } from "./changes.ts";
import { isInertIn } from "./inert.ts";
import { reversalsIn, swapSites } from "./swaps.ts";
import { type EditedFile, editsIn } from "./token-diff.ts";
import { byLine, isLive, type Token, tokensIn, tokensOf } from "./tokens.ts";
import { type Deletion, deletionsIn } from "./undo.ts";

const MAX_TARGETS_PER_LINE = 4;
const NO_MUTANT = "Not tried, because OMS has no mutant for this code.";
const NO_WAY_BACK = "Not tried, because the code that was deleted here cannot be put back by itself.";
const UNPARSED = "Not tried, because these lines could not be parsed.";

/** One site, and the changed lines that it answers for. */
export interface Target {
  code: Code;
  lines: number[];
  /** Tried in order until one compiles. */
  mutants: Mutant[];
}

export interface Choice {
  targets: Target[];
  untried: Proof["untried"];
  /** Whether the change leaves all the old code as it was. */
  onlyAdds: boolean;
}

export async function choose(sources: readonly ChangedFile[]): Promise<Choice> {
  const files = editsIn(sources.filter(({ isExempt }) => !isExempt));
  const onlyAdds = files.every(({ edits }) => edits.every(({ deleted }) => !deleted.some(isLive)));
  const choice: Choice = { targets: [], untried: [], onlyAdds };
  for (const edited of files) {
    const { path, after: code, added, isDeleted } = edited.file;
    if (!code) {
      if (!isDeleted) choice.untried.push({ path, lines: [], reason: whyUnread(edited.file) });
      continue;
    }
    const report = (lines: readonly number[], reason: string): void => {
      if (lines.length > 0) choice.untried.push({ path, lines: [...new Set(lines)], reason });
    };
    const broken = new Set(findAll(code.root, isError).flatMap((node) => linesIn(code, node)));
    const deletions = await deletionsIn(edited);
    const changed = changedTokens(edited, deletions).filter(({ line }) => !broken.has(line));
    const { targets, missed } = targetsFor(code, edited.tokens, changed, edited.edits.flatMap(swapSites));
    for (const { line, mutant } of [...deletions, ...(await reversalsIn(edited))])
      if (mutant) targets.push({ code, lines: [line], mutants: [mutant] });
    choice.targets.push(...targets);
    report(
      [...added].filter((line) => broken.has(line)),
      UNPARSED,
    );
    report(missed, NO_MUTANT);
    report(
      deletions.flatMap(({ line, mutant }) => (mutant ? [] : [line])),
      NO_WAY_BACK,
    );
  }
  return choice;
}

/** The targets of these lines, as if they were new. */
export function targetsIn(code: Code, lines: ReadonlySet<number>): Target[] {
  const tokens = tokensOf(code);
  return targetsFor(
    code,
    tokens,
    tokens.filter(({ line }) => lines.has(line)),
    [],
  ).targets;
}

function whyUnread({ path, before }: ChangedFile): string {
  if (!isCode(path)) return "Not tried, because it is not code that OMS can mutate.";
  if (before) return "Not tried, because it is too large to parse.";
  return `Not tried, because OMS cannot mutate this language, or the change has more than ${MAX_FILES} source files.`;
}

/**
 * The added tokens, those beside a deletion that is not put back,
 * and those that only a bracket or an indent moved, where nothing else in their function explains it.
 */
function changedTokens({ edits }: EditedFile, deletions: readonly Deletion[]): Token[] {
  const added = edits.flatMap((edit) => edit.added);
  const explained = new Set(added.filter(isLive).map(({ functions }) => functions[0]));
  const reshaped = edits
    .filter(({ deleted }) => !deleted.some(isLive))
    .flatMap(({ kept }) =>
      [...kept].filter(([token, old]) => token.shape !== old.shape && !explained.has(token.functions[0])),
    );
  const answered = new Set([...added.filter(isLive), ...deletions].map(({ line }) => line));
  const cut = edits.flatMap((edit) =>
    edit.added.some(isLive) ? edit.cut.filter(({ line }) => !answered.has(line)) : [],
  );
  return [...new Set([...added, ...cut, ...reshaped.map(([token]) => token)])].sort(
    (one, other) => one.start - other.start,
  );
}

function sitesAround(code: Code, changed: readonly Token[]): Site[] {
  const sites: Site[] = [];
  visit(code.root, (node, ancestors) => {
    if (tokensIn(changed, node).length === 0 || isComment(node)) return false;
    if (ancestors.length > 0 && (isTestCode(code, node) || isInertIn(code, node, ancestors))) return false;
    sites.push(...code.rules.mutation.sitesOf(node, ancestors, code.path));
    return true;
  });
  const differs = ({ start, end, text }: Mutant): boolean => text !== code.text.slice(start, end);
  return sites.map((site) => ({ ...site, mutants: site.mutants.filter(differs) }));
}

function targetsFor(
  code: Code,
  all: readonly Token[],
  changed: readonly Token[],
  extra: readonly Site[],
): { targets: Target[]; missed: number[] } {
  const [live, allLive] = [changed.filter(isLive), all.filter(isLive)];
  const isAnswered = ({ unless }: Site): boolean =>
    !!unless && (tokensIn(changed, unless).length > 0 || tokensIn(all, unless).length === 0);
  const isNew = ({ about }: Site): boolean => tokensIn(live, about).length === tokensIn(allLive, about).length;
  const sites = [...extra, ...sitesAround(code, live)].filter((site) => isAnswered(site) || site.mutants.length > 0);
  const starting = new Map<number, Site[]>();
  for (const site of sites) {
    const line = code.lineOf(site.about.start);
    if (isAnswered(site) || tokensIn(live, site.about)[0]?.line !== line) continue;
    if (!starting.get(line)?.push(site)) starting.set(line, [site]);
  }
  const targets = new Map<Site, Target>();
  const missed: number[] = [];
  for (const [line, tokens] of byLine(live)) {
    const own = bestOf(starting.get(line) ?? [], tokens, isNew);
    const around = own.length > 0 ? [] : tokens.map((token) => smallestAround(token, sites, isAnswered));
    if (around.includes(undefined)) missed.push(line);
    const borrowed = around.flatMap((site) => (site && !isAnswered(site) ? [site] : [])).slice(0, 1);
    for (const site of [...own, ...borrowed]) {
      const target = targets.get(site) ?? { code, lines: [], mutants: site.mutants };
      target.lines.push(line);
      targets.set(site, target);
    }
  }
  return { targets: [...targets.values()], missed };
}

/** Of the sites that start on one line, those worth a run: first the ones about nothing but what changed. */
function bestOf(sites: readonly Site[], tokens: readonly Token[], isNew: (site: Site) => boolean): Site[] {
  const real = sites.filter(({ mutants }) => !mutants[0]?.isProbe);
  const fresh = real.filter(isNew);
  const isCovered = (site: Site, index: number): boolean =>
    fresh.some((other, at) => other !== site && contains(other.about, site.about) && (!other.isDetail || at < index));
  const precise = fresh.filter((site, index) => !site.isDetail || !isCovered(site, index));
  const isExplained = tokens.every((token) => precise.some(({ about }) => contains(about, token)));
  const wider = isExplained ? [] : real.filter((site) => !site.isDetail && !fresh.includes(site));
  // Tests that notice a part of an element notice the whole of it.
  const isImplied = (site: Site): boolean =>
    /^(item|markup)$/.test(site.mutants[0]?.kind ?? "") &&
    precise.some(({ about }) => contains(site.about, about) && !contains(about, site.about));
  const chosen = [...precise, ...wider].filter((site) => !isImplied(site));
  const keys = chosen.map(({ mutants }) => JSON.stringify(mutants[0], ["start", "end", "text"]));
  const distinct = chosen.filter((_, index) => keys.indexOf(keys[index] ?? "") === index);
  return distinct.length > 0 ? distinct.slice(0, MAX_TARGETS_PER_LINE) : [...real, ...sites].slice(0, 1);
}

/** A line that only continues an expression is tried with it. Nothing outside the line's own block can stand for it. */
function smallestAround(token: Token, sites: readonly Site[], isAnswered: (site: Site) => boolean): Site | undefined {
  const size = (site: Site): number => site.about.end - site.about.start + (isAnswered(site) ? 0.5 : 0);
  return sites
    .filter(({ about }) => contains(about, token) && about.start >= token.block)
    .sort((one, other) => size(one) - size(other))[0];
}
