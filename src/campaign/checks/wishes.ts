// What a repository's files ask for from outside the repository, and the words in which the operator is asked.
import { printable } from "../../platform/text.ts";

export interface Wish {
  /** A digest of the other two fields, so that a grant covers exactly what was shown. */
  id: string;
  what: string;
  /** The steps that would get it. */
  givenTo: string;
}

const WISHES_HEADING = "This repository's files ask for access that you have not granted in this clone:";

/** One line, which is never shortened, since the operator must see all that a yes covers. */
export function describeWish({ what, givenTo }: Wish): string {
  return printable(`${what}, for ${givenTo}`).replace(/\s/g, " ");
}

export function describeWishes(wishes: readonly Wish[]): string {
  return [WISHES_HEADING, ...wishes.map((wish) => `  - ${describeWish(wish)}`)].join("\n");
}
