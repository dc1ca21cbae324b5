// Turns what became of each target into the places that a person should look at, the most deserving first.
import type { Proof } from "../../campaign/verification.ts";
import { MUTANT_KINDS, type Mutant } from "../../ecosystems/proof.ts";
import { nodesAround } from "../../ecosystems/switches.ts";
import type { SyntaxNode } from "../../syntax/parse.ts";
import { contains, isBlock, isFunction } from "../../syntax/walk.ts";
import type { Code } from "./changes.ts";
import { patchOf } from "./patch.ts";
import type { LineResult } from "./result.ts";
import type { Target } from "./targets.ts";

/** Code that runs, and of which the tests notice nothing, is one place from this many lines on. */
const MIN_FOLDED_LINES = 3;
const MAX_PATCH_CHARS = 50_000;
const ONLY_CRASHES =
  "Not tried, because the only mutant that compiles is a crash, which would only show that the line runs.";
const TABLE = /^(object|dictionary|array|list|tuple|set|literal_value|array_expression)$/;
const ERROR_PATH = /^(catch|except)_clause$/;

interface Miss {
  code: Code;
  lines: readonly number[];
  mutant: Mutant;
  isUnreached: boolean;
  /** The nodes around the mutant, the outermost first. */
  nodes: SyntaxNode[];
}

export function linesOf(
  byTarget: ReadonlyMap<Target, LineResult>,
): Pick<Proof, "unnoticed" | "untried" | "triedLines"> {
  const lines = new Map<string, { path: string; line: number; results: [Target, LineResult][] }>();
  for (const [target, result] of withEnclosing(byTarget))
    for (const line of target.lines) {
      const { path } = target.code;
      const entry = lines.get(`${line} ${path}`) ?? { path, line, results: [] };
      entry.results.push([target, result]);
      lines.set(`${line} ${path}`, entry);
    }
  const untried: Proof["untried"] = [];
  let triedLines = 0;
  for (const { path, line, results } of [...lines.values()].sort(
    (one, other) => one.path.localeCompare(other.path) || one.line - other.line,
  )) {
    const reason = whyUntried(results);
    const group = untried.find((other) => other.path === path && other.reason === reason);
    if (group) group.lines.push(line);
    else if (reason) untried.push({ path, lines: [line], reason });
    else if (results.some(([, { kind }]) => kind === "noticed" || kind === "unnoticed")) triedLines++;
  }
  return { unnoticed: placesOf(byTarget), untried, triedLines };
}

/** Where no real mutant of a part compiles, as with most steps of a chain in Rust, the expression around it stands for it. */
function withEnclosing(byTarget: ReadonlyMap<Target, LineResult>): [Target, LineResult][] {
  const tried = [...byTarget].filter(([, { kind }]) => kind === "noticed" || kind === "unnoticed");
  return [...byTarget].map(([target, result]) => {
    const [part] = target.mutants;
    const hasFailed = result.kind === "untried" ? result.isRefused : result.kind === "immutable" && endsInCrash(target);
    if (!part || !hasFailed) return [target, result];
    const block = nodesAround(target.code.root, part).findLast(isBlock)?.start ?? 0;
    const around = tried.find(([{ code, mutants }]) => {
      const [whole] = mutants;
      return code === target.code && whole && whole.start >= block && contains(whole, part);
    });
    return [target, around?.[1] ?? result];
  });
}

const endsInCrash = ({ mutants }: Target): boolean => mutants.at(-1)?.kind === "crash";

/** A mutant that does not compile, or that crashes, leaves the line to its other mutants. */
function whyUntried(results: readonly [Target, LineResult][]): string | undefined {
  const has = (kind: LineResult["kind"]): boolean => results.some(([, result]) => result.kind === kind);
  const open = results.flatMap(([, result]) => (result.kind === "untried" ? [result] : []));
  if (has("unnoticed")) return undefined;
  const unfinished = open.find(({ isRefused }) => !isRefused);
  if (unfinished || has("noticed")) return unfinished?.reason;
  // A value without which the tests crash is at least needed. A crash that OMS put there says nothing about the line.
  const isNeeded = results.some(([target, { kind }]) => kind === "immutable" && !endsInCrash(target));
  return isNeeded ? undefined : has("immutable") ? ONLY_CRASHES : open[0]?.reason;
}

function placesOf(byTarget: ReadonlyMap<Target, LineResult>): Proof["unnoticed"] {
  const misses: Miss[] = [];
  const checked = new Set<SyntaxNode>();
  const reached = new Set<SyntaxNode>();
  for (const [{ code, lines, mutants }, result] of byTarget) {
    const mutant = result.kind === "unnoticed" ? result.mutant : mutants[0];
    if (!mutant || result.kind === "untried") continue;
    const nodes = nodesAround(code.root, mutant);
    const isUnreached = result.kind === "unnoticed" && !!result.isUnreached;
    if (result.kind === "unnoticed") misses.push({ code, lines, mutant, isUnreached, nodes });
    for (const node of isUnreached ? [] : nodes) reached.add(node);
    for (const node of result.kind === "noticed" ? nodes : []) checked.add(node);
  }
  const linesWithin = new Map<SyntaxNode, Set<number>>();
  for (const { nodes, lines } of misses)
    for (const node of nodes)
      for (const line of lines) linesWithin.set(node, (linesWithin.get(node) ?? new Set<number>()).add(line));
  const hasManyMisses = (node: SyntaxNode): boolean => (linesWithin.get(node)?.size ?? 0) >= MIN_FOLDED_LINES;
  const isOnePlace = (node: SyntaxNode): boolean => !reached.has(node) || (!checked.has(node) && hasManyMisses(node));
  // Tests usually sample a constant table, so the rows that they leave out are one place.
  const tableOf = ({ nodes }: Miss): SyntaxNode | undefined =>
    nodes.some(isFunction) ? undefined : nodes.find((node) => TABLE.test(node.type) && hasManyMisses(node));

  // Each miss joins the largest piece of its function of which the tests notice nothing, or else the others on its line,
  // or else a miss that spans it: a handler that can be removed whole is not listed again line by line.
  const groups = new Map<unknown, Miss[]>();
  const onLine = new Map<string, Miss[]>();
  for (const miss of misses.sort(
    (one, other) => (one.lines[0] ?? 0) - (other.lines[0] ?? 0) || rankOf(one) - rankOf(other),
  )) {
    const piece =
      tableOf(miss) ?? miss.nodes.slice(Math.max(1, miss.nodes.findIndex(isFunction))).find(isOnePlace) ?? miss;
    const line = `${miss.lines[0]} ${miss.code.path}`;
    const around = [...onLine.values()].find(
      ([first]) => first?.code === miss.code && contains(first.mutant, miss.mutant),
    );
    const group = groups.get(piece) ?? onLine.get(line) ?? around ?? [];
    group.push(miss);
    groups.set(piece, group);
    onLine.set(line, group);
  }
  // The first place of every function comes before the second of any, so that one function cannot fill the screen.
  const counts = new Map<unknown, number>();
  return [...new Set(groups.values())]
    .flatMap(([first, ...rest]) =>
      first ? [{ first, ...placeOf(first, rest), rank: Math.min(rankOf(first), ...rest.map(rankOf)) }] : [],
    )
    .sort(
      (one, other) => one.rank - other.rank || other.size - one.size || one.place.path.localeCompare(other.place.path),
    )
    .map(({ first, place, rank }) => {
      const owner = first.nodes.find(isFunction) ?? first.code;
      counts.set(owner, (counts.get(owner) ?? 0) + 1);
      return { place, rank: rank + (counts.get(owner) ?? 0) };
    })
    .sort((one, other) => one.rank - other.rank)
    .map(({ place }) => place);
}

function rankOf({ mutant, nodes }: Miss): number {
  const isErrorPath = nodes.some(
    ({ type, text }) => ERROR_PATH.test(type) || /^if (.*; )?err != nil/.test(text.slice(0, 200)),
  );
  const isMarkup = nodes.some(({ type }) => type === "jsx_attribute");
  const floor = isMarkup ? "markup" : isErrorPath ? "failure" : "condition";
  return Math.max(MUTANT_KINDS.indexOf(mutant.kind), MUTANT_KINDS.indexOf(floor));
}

function placeOf(first: Miss, rest: readonly Miss[]): { place: Proof["unnoticed"][number]; size: number } {
  const { code, mutant } = first;
  const lines = [...new Set([first, ...rest].flatMap((miss) => miss.lines))].sort((one, other) => one - other);
  const [line = 1] = lines;
  const isUnreached = [first, ...rest].every((miss) => miss.isUnreached);
  const more = `${lines.length} changed lines from here to line ${lines.at(-1)}`;
  const extent = lines.length === 1 ? "" : isUnreached ? ` No test runs the ${more}.` : ` They miss ${more}.`;
  const tried = `The tests still pass when ${mutant.how}.${extent}`;
  const patch = patchOf(code, mutant);
  const place = {
    path: code.path,
    line,
    tried,
    ...(patch.length <= MAX_PATCH_CHARS && { patch }),
    ...(lines.length > 1 && { lines }),
  };
  return { place, size: lines.length };
}
