// Chooses what to mutate for each changed line.
import type { Mutant, Site } from "../../ecosystems/proof.ts";
import { childOf, isComment, type SyntaxNode } from "../../syntax/parse.ts";
import { contains, partsOf, visit } from "../../syntax/walk.ts";
import { type Code, isTestCode, linesIn } from "./changes.ts";

const MAX_SITES_PER_LINE = 2;
const BODY = /block$|^statement_list$|_body$|parameters$/;

/** One site, and the changed lines that it answers for. */
export interface Target {
  code: Code;
  lines: number[];
  /** Tried in order until one compiles. */
  mutants: Mutant[];
  /** Where the function around it starts. When one of a function's lines never runs, the others often do not. */
  scope: number;
}

/** A line gets the sites that start on it. One that only continues a statement gets that statement's. */
export function targetsIn(code: Code, changed: ReadonlySet<number>): Target[] {
  const { path, root, rules, lineOf } = code;
  const starting = new Map<number, Site[]>();
  const continuing = new Map<number, Site>();
  const byNode = new Map<SyntaxNode, Site>();
  const scopes = new Map<Site, number>();
  const isInert = (node: SyntaxNode): boolean =>
    isComment(node) || rules.mutation.isInert(node) || guardsOnly(node, isInert);
  visit(root, (node, ancestors) => {
    const lines = linesIn(code, node).filter((line) => changed.has(line));
    if (lines.length === 0 || isInert(node) || isTestCode(code, node)) return false;
    for (const site of rules.mutation.sitesOf(node, ancestors, path).filter(({ mutants }) => mutants.length > 0)) {
      const line = lineOf(site.node.start);
      const chosen = starting.get(line) ?? [];
      if (chosen.length < MAX_SITES_PER_LINE && !chosen.some((other) => contains(other.node, site.node)))
        starting.set(line, [...chosen, site]);
      byNode.set(site.node, site);
      scopes.set(site, [...ancestors, node].find(({ type }) => /function|method/.test(type))?.start ?? -1);
    }
    if (node.children.length > 0 || !/\w/.test(node.text)) return true;
    const around = [...ancestors, node].findLast((outer) => byNode.has(outer) || BODY.test(outer.type));
    const site = around && byNode.get(around);
    for (const line of lines) if (site && !continuing.has(line)) continuing.set(line, site);
    return true;
  });
  const targets = new Map<Site, Target>();
  for (const line of [...changed].sort((one, other) => one - other)) {
    for (const site of starting.get(line) ?? [continuing.get(line) ?? []].flat()) {
      const target = targets.get(site) ?? { code, lines: [], mutants: site.mutants, scope: scopes.get(site) ?? -1 };
      target.lines.push(line);
      targets.set(site, target);
    }
  }
  return [...targets.values()];
}

/** Whether `node` is an `if` that only decides whether to log. */
function guardsOnly(node: SyntaxNode, isInert: (node: SyntaxNode) => boolean): boolean {
  if (!/^if_(statement|expression)$/.test(node.type) || childOf(node, "alternative")) return false;
  const statementsOf = (body: SyntaxNode): SyntaxNode[] =>
    BODY.test(body.type) ? partsOf(body).flatMap(statementsOf) : [body];
  const body = childOf(node, "consequence");
  return body !== undefined && statementsOf(body).every(isInert);
}

/** The text with mutants that do not overlap. */
export function mutated(text: string, mutants: readonly Mutant[]): string {
  return [...mutants]
    .sort((one, other) => other.start - one.start)
    .reduce((result, mutant) => result.slice(0, mutant.start) + mutant.text + result.slice(mutant.end), text);
}
