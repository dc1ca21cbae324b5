// What a change renames, moves or removes in the source. A test that follows it is still the same test.
import { posix } from "node:path";
import { isCode, syntaxOf } from "../../ecosystems/paths.ts";
import { childOf, parse, type SyntaxNode } from "../../syntax/parse.ts";
import { findAll } from "../../syntax/walk.ts";
import type { Tree } from "../../workspace/tree.ts";

const MAX_FILES = 300;
const MAX_RENAME_CANDIDATES = 200;
const DEFINITION =
  /^(?!.*(parameter|argument|call|invocation|import|jsx)).*(_declaration|_definition|_item|_spec|_signature)$|^(method|class|module)$/;

export interface Moves {
  /** The base's name for what the candidate may have renamed. */
  nameOf(name: string): string;
  /** The base's path for a file that may have moved. */
  pathOf(path: string): string;
  /** The file that a name is taken from, or the same word in both trees if the name has moved between files. */
  originOf(path: string, name: string): string;
  hasRenames: boolean;
  /** Whether a text names something that the change renames, moves or removes. */
  bearsOn(text: string): boolean;
  /** Names and files that the source lost. Empty if it also gained some, which might be the same thing disguised. */
  removed: ReadonlySet<string>;
  /** Those of the lost names that the source still uses as words, for example as the key of a result. */
  stillUsed: ReadonlySet<string>;
}

export async function movesIn(base: Tree, candidate: Tree, isTestFile: (path: string) => boolean): Promise<Moves> {
  const changed = base.differences(candidate);
  const code = changed.filter(isCode).slice(0, MAX_FILES);
  const [before, after] = [await base.texts(code), await candidate.texts(code)];
  const [oldNames, newNames] = [await definitionsIn(before), await definitionsIn(after)];
  const ofSource = (names: Map<string, Set<string>>): Set<string> =>
    new Set([...names].flatMap(([path, own]) => (isTestFile(path) ? [] : [...own])));
  const [old, current] = [ofSource(oldNames), ofSource(newNames)];
  const gone = [...old].filter((name) => !current.has(name));
  const added = [...current].filter((name) => !old.has(name));

  const [oldContexts, newContexts] = [contextsOf(gone, before.values()), contextsOf(added, after.values())];
  const renamed = paired(gone.slice(0, MAX_RENAME_CANDIDATES), added.slice(0, MAX_RENAME_CANDIDATES), (one, other) =>
    shared(oldContexts.get(one), newContexts.get(other)),
  );
  const nameOf = (name: string): string => renamed.get(name) ?? name;
  const namesNow = (path: string): Set<string> => new Set([...(newNames.get(path) ?? [])].map(nameOf));

  const deleted = changed.filter((path) => !candidate.files.has(path));
  const created = changed.filter((path) => !base.files.has(path));
  const moved = paired(deleted.slice(0, MAX_FILES), created.slice(0, MAX_FILES), (from, to) => {
    if (isTestFile(from) !== isTestFile(to)) return 0;
    const isSame = base.files.get(from)?.id === candidate.files.get(to)?.id;
    const isNamesake = posix.parse(from).name === posix.parse(to).name;
    return 1000 * Number(isSame) + 10 * Number(isNamesake) + shared(oldNames.get(from), namesNow(to));
  });
  const pathOf = (path: string): string => moved.get(path) ?? path;

  const left = new Set(
    code.flatMap((path) => [...(oldNames.get(path) ?? [])].filter((name) => !namesNow(path).has(name))),
  );
  const hasMoved = (path: string, name: string): boolean =>
    left.has(name) && (oldNames.get(path)?.has(name) ?? false) !== namesNow(path).has(name);
  const lostFiles = deleted.filter((path) => !isTestFile(path) && isCode(path));
  // A module is imported by its file's name, or by its folder's.
  const lostModules = lostFiles.map((path) =>
    path.replace(/(\/(index|__init__|mod))?\.\w+$/, "").replace(/^.*[^\w$]/, ""),
  );
  const goneWords = new Set([...[...left].filter((name) => old.has(name)), ...gone, ...lostModules]);
  const isWhole =
    changed.filter(isCode).length <= MAX_FILES && !created.some((path) => isCode(path) && !isTestFile(path));
  const isRemoval = added.length === 0 && isWhole;
  // A name that another file still defines is gone only for a test that imports it from the file that lost it.
  const others =
    isRemoval && gone.length > 0 ? candidate.paths.filter((path) => isCode(path) && !isTestFile(path)) : [];
  const mentioning = [...(await candidate.texts(others))].filter(([, text]) =>
    gone.some((name) => text.includes(name)),
  );
  const staying = ofSource(await definitionsIn(new Map(mentioning.slice(0, MAX_FILES))));
  const words = new Set(mentioning.flatMap(([, text]) => text.split(/[^\w$]+/)));
  return {
    stillUsed: new Set(gone.filter((name) => words.has(name))),
    nameOf,
    pathOf,
    originOf: (path, name) => (hasMoved(path, name) ? "moved" : pathOf(path)),
    hasRenames: renamed.size > 0,
    bearsOn: (text) => text.split(/[^\w$]+/).some((word) => goneWords.has(word)),
    removed: new Set(
      isRemoval
        ? [
            ...gone.map((name) => (staying.has(name) ? `moved#${name}` : name)),
            ...deleted.filter((path) => !isTestFile(path)),
          ]
        : [],
    ),
  };
}

/** The functions, classes, methods and top-level variables of each file. */
async function definitionsIn(texts: ReadonlyMap<string, string>): Promise<Map<string, Set<string>>> {
  const found = new Map<string, Set<string>>();
  for (const [path, text] of texts) {
    const grammar = syntaxOf(path)?.grammar;
    const root = grammar && (await parse(grammar, text));
    const isBody = ({ type, field }: SyntaxNode): boolean => field === "body" && /^(statement_block|block)$/.test(type);
    // A Python class has a block for its body, and what a function's block defines is its own business.
    const classes = new Set(
      root ? findAll(root, ({ type }) => type === "class_definition").map((node) => childOf(node, "body")) : [],
    );
    const names = root
      ? findAll(
          root,
          (node) => definedBy(node) !== undefined,
          (node) => isBody(node) && !classes.has(node),
        )
      : [];
    found.set(path, new Set(names.flatMap((node) => definedBy(node) ?? [])));
  }
  return found;
}

function definedBy(node: SyntaxNode): string | undefined {
  const value = childOf(node, "value") ?? childOf(node, "right");
  if (node.type === "pair") return /function/.test(value?.type ?? "") ? childOf(node, "key")?.text : undefined;
  if (/^assignment(_expression)?$/.test(node.type)) return childOf(node, "left")?.text.match(/\w+$/)?.[0];
  const isOwn = node.type === "variable_declarator" && !value?.text.startsWith("require(");
  return isOwn || DEFINITION.test(node.type) ? childOf(node, "name")?.text.match(/^[\w$#]+$/)?.[0] : undefined;
}

/** For each name, the pairs of tokens that stand before and after it. A renamed thing keeps its neighbours. */
function contextsOf(names: readonly string[], texts: Iterable<string>): Map<string, Set<string>> {
  const contexts = new Map(names.map((name) => [name, new Set<string>()]));
  for (const text of names.length > 0 ? texts : []) {
    const tokens = text.match(/[\w$]+|\S/g) ?? [];
    tokens.forEach((token, at) => {
      contexts
        .get(token)
        ?.add(`${tokens[at - 2]} ${tokens[at - 1]} _`)
        .add(`_ ${tokens[at + 1]} ${tokens[at + 2]}`);
    });
  }
  return contexts;
}

function shared(one: ReadonlySet<string> = new Set(), other: ReadonlySet<string> = new Set()): number {
  return [...one].filter((item) => other.has(item)).length;
}

/** For each new item, the old one that is most like it. A wrong pair can only keep two tests from matching. */
function paired(
  old: readonly string[],
  current: readonly string[],
  likeness: (old: string, now: string) => number,
): Map<string, string> {
  const scored = old.flatMap((from) => current.map((to) => ({ from, to, score: likeness(from, to) })));
  const [pairs, taken] = [new Map<string, string>(), new Set<string>()];
  for (const { from, to } of scored.filter(({ score }) => score > 0).sort((one, other) => other.score - one.score)) {
    if (pairs.has(to) || taken.has(from)) continue;
    pairs.set(to, from);
    taken.add(from);
  }
  return pairs;
}
