const [FIRST_SEED, LAST_SEED = FIRST_SEED] = (process.env.OMS_SEEDS ?? "1").split("-").map(Number);

/** Only seed 1, unless OMS_SEEDS gives others, as in OMS_SEEDS=1-50. */
export const SEEDS = Array.from({ length: LAST_SEED - FIRST_SEED + 1 }, (_, index) => FIRST_SEED + index);

export function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

export function shuffled(items, random) {
  return items
    .map((item) => ({ item, place: random() }))
    .sort((left, right) => left.place - right.place)
    .map(({ item }) => item);
}
