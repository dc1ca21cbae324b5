import { bun } from "./bun.ts";
import { cmake } from "./cmake/index.ts";
import { deno } from "./deno.ts";
import { dotnet } from "./dotnet.ts";
import type { Ecosystem } from "./ecosystem.ts";
import { elixir } from "./elixir.ts";
import { go } from "./go/index.ts";
import { gradle } from "./jvm/gradle.ts";
import { jvm } from "./jvm/index.ts";
import { maven } from "./jvm/maven.ts";
import { make } from "./make.ts";
import { node } from "./node/index.ts";
import { others } from "./others.ts";
import { php } from "./php.ts";
import { python } from "./python/index.ts";
import { ruby } from "./ruby.ts";
import { rust } from "./rust/index.ts";

/** In the order in which their checks run. */
export const ecosystems: readonly Ecosystem[] = [
  node,
  rust,
  go,
  maven,
  gradle,
  ruby,
  php,
  dotnet,
  elixir,
  bun,
  deno,
  make,
  cmake,
  python,
  jvm,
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
