// Compiles many mutants into one text, in any language. A stack says only where a switch may stand and how it is written.
import type { SyntaxNode } from "../syntax/parse.ts";
import { contains, type Range } from "../syntax/walk.ts";
import type { MutatedFile, NumberedMutant } from "./warm.ts";

/** Code that can be chosen at run time, such as an expression or a statement. Two places nest, or do not overlap. */
export interface Place extends Range {
  /** Each branch is this place's text with one mutant in it. `original` has the switches of the places inside it. */
  write(branches: readonly Branch[], original: string): string;
  /** Tells two kinds of switch on one range apart. The higher one stands outside. */
  rank?: number;
}

export interface Branch {
  id: number;
  text: string;
}

/** `placeOf` gives a place that contains the mutant, or null when it cannot be switched. */
export function withSwitches(
  { text, mutants }: Pick<MutatedFile, "text" | "mutants">,
  placeOf: (mutant: NumberedMutant) => Place | null,
): { text: string; switched: number[] } {
  const places = new Map<string, { place: Place; branches: Branch[] }>();
  for (const mutant of mutants) {
    const place = placeOf(mutant);
    if (!place) continue;
    const key = `${place.start} ${place.end} ${place.rank ?? 0}`;
    const entry = places.get(key) ?? { place, branches: [] };
    const mutated = text.slice(place.start, mutant.start) + mutant.text + text.slice(mutant.end, place.end);
    entry.branches.push({ id: mutant.id, text: mutated });
    places.set(key, entry);
  }
  const sorted = [...places.values()].sort(
    ({ place: one }, { place: other }) =>
      one.start - other.start || other.end - one.end || (other.rank ?? 0) - (one.rank ?? 0),
  );
  let next = 0;
  const write = (range: Range): string => {
    let result = "";
    let at = range.start;
    for (let entry = sorted[next]; entry && contains(range, entry.place); entry = sorted[next]) {
      next++;
      result += text.slice(at, entry.place.start) + entry.place.write(entry.branches, write(entry.place));
      at = entry.place.end;
    }
    return result + text.slice(at, range.end);
  };
  return {
    text: write({ start: 0, end: text.length }),
    switched: sorted.flatMap(({ branches }) => branches.map(({ id }) => id)),
  };
}

/** The nodes that contain `range`, from the root to the innermost. */
export function nodesAround(root: SyntaxNode, range: Range): SyntaxNode[] {
  const inner = root.children.find((child) => contains(child, range));
  return inner ? [root, ...nodesAround(inner, range)] : [root];
}
