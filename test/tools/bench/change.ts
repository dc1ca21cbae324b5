// The change that the benchmark verifies: about 150 lines in three modules, with tests that miss a few of them, as real tests do.

const billing = (fee) => `/** @typedef {{ price: number, count: number, kind: string }} Item */
const RATES = new Map([
  ["food", 0.05],
  ["book", 0],
]);

/** @param {Item} item */
export function taxOf(item) {
  const rate = RATES.get(item.kind) ?? 0.2;
  return item.price * item.count * rate;
}

/** @param {number} count */
export function discountOf(count) {
  if (count >= 100) {
    return 0.2;
  }
  if (count >= 10) {
    return 0.1;
  }
  return 0;
}

/**
 * @param {Item[]} items
 * @param {{ isMember?: boolean, voucher?: number }} options
 */
export function bill(items, options = {}) {
  if (items.length === 0) {
    return { net: 0, tax: 0, total: 0 };
  }
  let net = 0;
  let tax = 0;
  for (const item of items) {
    if (item.count < 0) {
      throw new RangeError("A count cannot be negative.");
    }
    net += item.price * item.count * (1 - discountOf(item.count));
    tax += taxOf(item);
  }
  if (options.isMember) {
    net = net * 0.5;
  }
  if (options.voucher) {
    net = Math.max(0, net - options.voucher);
  }
  const fee = net > 100 ? 0 : ${fee};
  return { net, tax, total: Math.round(net + tax + fee) };
}
`;

const query = `/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text.replaceAll("+", " "));
  } catch {
    return text;
  }
}

/** @param {string} text */
export function parseQuery(text) {
  /** @type {Record<string, string | string[]>} */
  const result = {};
  const body = text.startsWith("?") ? text.slice(1) : text;
  for (const pair of body.split("&")) {
    if (pair === "") {
      continue;
    }
    const at = pair.indexOf("=");
    const key = decode(at < 0 ? pair : pair.slice(0, at));
    if (key === "__proto__") {
      continue;
    }
    const value = at < 0 ? "" : decode(pair.slice(at + 1));
    const known = result[key];
    if (known === undefined) {
      result[key] = value;
    } else if (Array.isArray(known)) {
      known.push(value);
    } else {
      result[key] = [known, value];
    }
  }
  return result;
}

/** @param {Record<string, string | string[] | undefined>} query */
export function writeQuery(query) {
  const pairs = [];
  for (const key of Object.keys(query).sort()) {
    const value = query[key];
    if (value === undefined) {
      continue;
    }
    for (const item of [value].flat()) {
      pairs.push(item === "" ? key : \`\${key}=\${encodeURIComponent(item)}\`);
    }
  }
  return pairs.join("&");
}
`;

const cache = `export class Cache {
  /**
   * @param {number} size
   * @param {() => number} now
   */
  constructor(size, now) {
    this.size = size;
    this.now = now;
    this.entries = new Map();
    this.misses = 0;
  }

  /** @param {string} key */
  get(key) {
    const entry = this.entries.get(key);
    if (!entry || entry.until <= this.now()) {
      this.entries.delete(key);
      this.misses += 1;
      return undefined;
    }
    this.entries.delete(key);
    this.entries.set(key, entry);
    return entry.value;
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value, lifeMs = 1000) {
    this.entries.delete(key);
    this.entries.set(key, { value, until: this.now() + lifeMs });
    while (this.entries.size > this.size) {
      const [oldest] = this.entries.keys();
      this.entries.delete(oldest);
    }
  }

  prune() {
    let removed = 0;
    for (const [key, entry] of this.entries) {
      if (entry.until <= this.now()) {
        this.entries.delete(key);
        removed++;
      }
    }
    return removed;
  }
}
`;

const header = (names, module) =>
  `import { expect, test } from "vitest";\nimport { ${names} } from "../src/${module}.js";\n`;

/** Each `fee` gives another tree. */
export const changeOf = (fee) => ({
  "src/billing.js": billing(fee),
  "src/query.js": query,
  "src/cache.js": cache,
  "test/billing.test.js": `${header("bill, discountOf, taxOf", "billing")}
const book = (price = 0, count = 1) => ({ price, count, kind: "book" });
test("taxes food", () => expect(taxOf({ price: 10, count: 2, kind: "food" })).toBe(1));
test("taxes the rest", () => expect(taxOf({ price: 10, count: 2, kind: "toy" })).toBe(4));
test("gives discounts", () => expect([9, 10, 99, 100].map(discountOf)).toEqual([0, 0.1, 0.1, 0.2]));
test("bills nothing", () => expect(bill([])).toEqual({ net: 0, tax: 0, total: 0 }));
test("adds the fee", () => expect(bill([book(10), book(20)]).total).toBe(${30 + fee}));
test("waives the fee", () => expect(bill([book(101)]).total).toBe(101));
test("adds tax", () => expect(bill([{ price: 20, count: 10, kind: "toy" }])).toEqual({ net: 180, tax: 40, total: 220 }));
test("halves for a member", () => expect(bill([book(200)], { isMember: true }).total).toBe(${100 + fee}));
test("refuses a negative count", () => expect(() => bill([book(1, -1)])).toThrow(RangeError));
`,
  "test/query.test.js": `${header("parseQuery, writeQuery", "query")}
test("reads pairs", () => expect(parseQuery("?a=1&&b=x+y%21")).toEqual({ a: "1", b: "x y!" }));
test("reads a bare key", () => expect(parseQuery("a")).toEqual({ a: "" }));
test("gathers a repeated key", () => expect(parseQuery("a=1&a=2&a=3")).toEqual({ a: ["1", "2", "3"] }));
test("keeps a bad escape", () => expect(parseQuery("a=%")).toEqual({ a: "%" }));
test("writes pairs in order", () => expect(writeQuery({ b: ["1", "x y"], a: "" })).toBe("a&b=1&b=x%20y"));
test("leaves out what is undefined", () => expect(writeQuery({ a: undefined })).toBe(""));
`,
  "test/cache.test.js": `${header("Cache", "cache")}
const filled = () => {
  const clock = { ms: 0 };
  const cache = new Cache(2, () => clock.ms);
  cache.set("a", 1);
  cache.set("b", 2, 5000);
  return { cache, clock };
};
test("keeps a value", () => expect(filled().cache.get("a")).toBe(1));
test("counts misses", () => {
  const { cache } = filled();
  expect([cache.get("c"), cache.misses]).toEqual([undefined, 1]);
});
test("forgets the least used", () => {
  const { cache } = filled();
  cache.get("a");
  cache.set("c", 3);
  expect(["a", "b", "c"].map((key) => cache.get(key))).toEqual([1, undefined, 3]);
});
test("forgets what is old", () => {
  const { cache, clock } = filled();
  clock.ms = 1000;
  expect(cache.get("a")).toBeUndefined();
});
test("prunes", () => {
  const { cache, clock } = filled();
  clock.ms = 1000;
  expect(cache.prune()).toBe(1);
});
`,
});
