// The same traps under each JavaScript runner. The seed chooses their order, their files, and how the runner is started.
import { vi } from "vitest";
import { packagePath } from "../../../../src/platform/package.ts";
import { shuffled } from "../../../support/seeds.ts";
import { OTHERS, STATEFUL } from "./javascript-traps.ts";

const MODULES = packagePath("fixtures/runners/node_modules");
const SOURCE_HEADER = 'import fs from "node:fs";\n';
const TEST_HEADER = 'import assert from "node:assert";\nimport cp from "node:child_process";\n';

function asCommonJs(text) {
  const names = [...text.matchAll(/^export \w+ (\w+)/gm)].map(([, name]) => name);
  const body = text
    .replace(/^import (?:\* as )?(.*) from (.*);$/gm, "const $1 = require($2);")
    .replace(/^export /gm, "");
  return names.length > 0 ? `${body}\nmodule.exports = { ${names.join(", ")} };\n` : body;
}

/** `ways` each have the test `script`, the `extension` of the files, and any `files` of configuration. */
function projectFor(header, ways) {
  return ({ seed, random }) => {
    const { script, extension, isCommonJs = false, files: own = {} } = ways[(seed - 1) % ways.length];
    const traps = shuffled(seed === 1 ? STATEFUL : [...STATEFUL, ...OTHERS], random);
    const suites = [[], []];
    const anyPlace = () => Math.floor(random() * suites.length);
    for (const { tests, canPart } of traps) {
      const place = anyPlace();
      const places = tests.map(() => (canPart && seed > 1 ? anyPlace() : place)).sort();
      for (const [index, test] of tests.entries()) suites[places[index]].push(test);
    }
    const write = (text) => `${isCommonJs ? asCommonJs(text) : text}\n`;
    const imports = `${TEST_HEADER}import * as lib from "../src/lib.${extension}";\n${header}\n`;
    const testFiles = suites.flatMap((tests, index) =>
      tests.length > 0 ? [[`test/${index}.test.${extension}`, write(imports + tests.join("\n"))]] : [],
    );
    // The sandbox can read a folder that is on PATH.
    vi.stubEnv("PATH", `${process.env.PATH}:${MODULES}`);
    return {
      // npm itself costs more than some of these suites.
      run: seed === 1 ? `PATH=node_modules/.bin:$PATH; ${script}` : "npm test",
      setup: `cp -r ${MODULES} .`,
      plainSetup: `ln -s ${MODULES} .`,
      files: {
        "package.json": JSON.stringify({ type: isCommonJs ? "commonjs" : "module", scripts: { test: script } }),
        ".gitignore": "node_modules\n",
        [`src/lib.${extension}`]: write(SOURCE_HEADER + traps.flatMap(({ source }) => source ?? []).join("\n")),
        ...Object.fromEntries(testFiles),
        ...Object.assign({}, ...traps.map(({ files }) => files), own),
      },
    };
  };
}

const COMMON_JS = { extension: "js", isCommonJs: true };
const jestConfig = (config) => ({ "jest.config.json": JSON.stringify(config) });
const jestProject = (name) => ({ displayName: name, testMatch: [`**/${name}.test.js`] });

export const javascript = {
  "node --test": projectFor('import { after, afterEach, before, describe, it } from "node:test";', [
    { ...COMMON_JS, script: "node --test" },
    { extension: "js", script: "node --test test/*.js" },
    { extension: "ts", script: "node --import tsx --test test/*.ts" },
    { extension: "ts", script: "tsx --test --test-force-exit test/*.ts" },
  ]),
  Mocha: projectFor("", [
    { ...COMMON_JS, script: "mocha" },
    {
      extension: "js",
      script: "mocha --check-leaks",
      files: {
        ".mocharc.json": JSON.stringify({ require: "./hooks.js", timeout: 60_000 }),
        "hooks.js":
          'import * as lib from "./src/lib.js";\nexport const mochaHooks = { beforeEach() { lib.limit(); } };\n',
      },
    },
    { extension: "ts", script: "mocha --import=tsx --timeout 60000 test/*.ts" },
    { ...COMMON_JS, script: "NODE_OPTIONS=--no-warnings mocha --timeout 60000 --exit" },
  ]),
  Jest: projectFor("const [before, after] = [beforeAll, afterAll];", [
    { ...COMMON_JS, script: "jest -i", files: jestConfig({ transform: {} }) },
    { extension: "js", script: "NODE_OPTIONS=--experimental-vm-modules jest", files: jestConfig({ transform: {} }) },
    {
      ...COMMON_JS,
      script: "jest --coverage",
      files: {
        ...jestConfig({ projects: ["0", "1"].map(jestProject), globalSetup: "./src/stock.js" }),
        "src/stock.js": "module.exports = () => { process.env.STOCK = «reached in the global set-up|2 * 3|2 + 3»; };\n",
        "test/stock/0.test.js": 'it("has stock", () => expect(process.env.STOCK).toBe("6"));\n',
      },
    },
  ]),
  Vitest: projectFor('import { afterAll as after, afterEach, beforeAll as before, describe, it } from "vitest";', [
    { extension: "js", script: "vitest run --pool=threads" },
    { extension: "ts", script: "vitest run" },
  ]),
};
