import type { Ecosystem } from "./ecosystem.ts";
import { go } from "./go.ts";
import { make } from "./make.ts";
import { node } from "./node/index.ts";
import { others } from "./others.ts";
import { python } from "./python/index.ts";
import { rust } from "./rust/index.ts";

/** In the order in which their checks run. */
export const ecosystems: readonly Ecosystem[] = [
  node,
  rust,
  go,
  make,
  python,
  // These have no detection yet.
  ...others,
];

/** What each ecosystem has for `pick`, as one list. */
export function collect<Picked>(pick: (ecosystem: Ecosystem) => Picked): ItemOf<NonNullable<Picked>>[] {
  return ecosystems.flatMap((ecosystem) => pick(ecosystem) ?? []) as ItemOf<NonNullable<Picked>>[];
}

type ItemOf<Picked> = Picked extends readonly (infer Item)[] ? Item : Picked;

/** The same for tables, as one table. */
export function combine<Value>(
  pick: (ecosystem: Ecosystem) => Record<string, Value> | undefined,
): Record<string, Value> {
  return Object.assign({}, ...ecosystems.map(pick));
}
