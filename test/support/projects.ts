// Small projects and scripts, for tests and for the scripts that run outside the test runner.

export const testOf = (name, body) =>
  `import assert from "node:assert";\nimport test from "node:test";\nimport * as subject from "./${name}.js";\ntest("${name} works", () => { ${body} });\n`;

/** A project whose one test fails until `FIX` is run. */
export const ADDER = {
  "package.json": '{ "type": "module" }\n',
  ".oms.json": '{ "checks": [{ "name": "test", "run": "node --test" }], "proof": "off" }\n',
  "add.js": "export const add = (a, b) => a - b;\n",
  "add.test.js": testOf("add", "assert.equal(subject.add(1, 2), 3);"),
};
export const FIX = "echo 'export const add = (a, b) => a + b;' > add.js";
export const WRONG = "echo 'export const add = (a, b) => a * b;' > add.js";
/** The same project, with its test passing. */
export const SOUND = { ...ADDER, "add.js": "export const add = (a, b) => a + b;\n" };

export const oneTicket = (attempts, lane = "short", more = {}) => ({
  goal: "Make add() add",
  tickets: [{ key: "main", lane, attempts }],
  ...more,
});
