// Makes assertions that must fail once the tests have run, and lists in a `.canary` file those that did not.
// Jest loads this as a setup file. It requires none of its neighbours, which Jest would count in the coverage.
// biome-ignore-all lint/style/useNodejsImportProtocol: Jest before version 27 does not know the prefix.
const assert = require("assert");
const { appendFileSync } = require("fs");

const folder = process.env.OMS_CANARY;
const nothing = () => {};
const thrower = () => {
  throw new Error("canary");
};

/** For each function, arguments that it must refuse. */
const NODE_ASSERT = {
  ok: [false, "canary"],
  fail: [],
  equal: [1, 2],
  strictEqual: [1, 2],
  deepEqual: [[1], [2]],
  deepStrictEqual: [[1], [2]],
  notEqual: [1, 1],
  notStrictEqual: [1, 1],
  notDeepEqual: [[1], [1]],
  match: ["a", /b/],
  throws: [nothing],
  doesNotThrow: [thrower],
};
const MORE_NODE_ASSERT = { notDeepStrictEqual: [[1], [1]], doesNotMatch: ["a", /a/], ifError: [1] };
const CHAI_ASSERT = { isTrue: [false], isFalse: [true], isOk: [false], include: [[1], 2], closeTo: [1, 9, 1] };

/** For each matcher, the value and then the arguments. */
const MATCHERS = {
  toBe: [1, 2],
  toEqual: [[1], [2]],
  toStrictEqual: [[1], [2]],
  toBeTruthy: [false],
  toBeFalsy: [true],
  toBeNull: [1],
  toBeDefined: [undefined],
  toBeUndefined: [1],
  toBeCloseTo: [1, 2],
  toBeGreaterThan: [1, 2],
  toBeLessThan: [2, 1],
  toBeInstanceOf: [1, Map],
  toContain: [[1], 2],
  toHaveLength: [[], 1],
  toHaveProperty: [{}, "a"],
  toMatch: ["a", /b/],
  toMatchObject: [{ a: 1 }, { a: 2 }],
  toThrow: [nothing],
};
const CHAI_MATCHERS = { equal: [1, 2], eql: [[1], [2]], include: [[1], 2], match: ["a", /b/], throw: [nothing] };

function expectFailure(name, falsehood) {
  try {
    falsehood();
  } catch {
    return;
  }
  try {
    appendFileSync(`${folder}/${process.pid}.canary`, `${name}\n`);
  } catch {
    // A test may have mocked the file system, and the canary must never fail a suite by itself.
  }
}

function tryFunctions(name, library, table) {
  for (const [method, args] of Object.entries(table))
    expectFailure(`${name}.${method}`, () => library()[method](...args));
}

function tryNodeAssert() {
  const table = { ...NODE_ASSERT, ...MORE_NODE_ASSERT };
  tryFunctions("assert", () => assert, table);
  tryFunctions("assert.strict", () => assert.strict, table);
}

function tryChai(chai) {
  tryFunctions("chai.assert", () => chai.assert, { ...NODE_ASSERT, ...CHAI_ASSERT });
  for (const [matcher, [value, ...args]] of Object.entries(CHAI_MATCHERS))
    expectFailure(`chai.expect().to.${matcher}`, () => chai.expect(value).to[matcher](...args));
  for (const property of ["true", "false", "ok", "null", "undefined"])
    expectFailure(`chai.expect().to.be.${property}`, () => chai.expect(0).to.be[property]);
}

function tryExpect(expect) {
  for (const [matcher, [value, ...args]] of Object.entries(MATCHERS))
    expectFailure(`expect().${matcher}`, () => expect(value)[matcher](...args));
}

// Jest gives each module that it loads a `jest` of its own.
if (typeof jest !== "undefined") {
  const globals = globalThis.afterAll ? globalThis : require("@jest/globals");
  globals.afterAll(() => {
    tryExpect(globals.expect);
    tryNodeAssert();
    tryLoadedChai();
  });
}

function tryLoadedChai() {
  for (const path of Object.keys(require.cache ?? {}))
    if (path.endsWith("/node_modules/chai/lib/chai.js")) tryChai(require.cache[path].exports);
}

module.exports = { tryNodeAssert, tryChai, tryLoadedChai, tryExpect };
