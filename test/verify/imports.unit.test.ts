import { expect, test } from "vitest";
import { ecosystemsOf } from "../../src/ecosystems/paths.ts";
import { Imports } from "../../src/verify/imports.ts";
import { inheritanceOf } from "../../src/verify/seal/inherited.ts";

const treeOf = (files) => ({
  paths: Object.keys(files),
  files: new Map(Object.entries(files)),
  texts: async (paths) => new Map([...paths].map((path) => [path, files[path]])),
});
const empty = (paths) =>
  Object.fromEntries(
    paths
      .split(" ")
      .filter(Boolean)
      .map((path) => [path, ""]),
  );
const MANIFESTS = {
  "go.mod": "module example.com/m",
  "core/Cargo.toml": '[package]\nname = "core-lib"',
  "money/package.json": '{ "name": "@shop/money" }',
};

test.each([
  [
    "src/a.ts",
    'import b from "./b.js"; export * from "./c"; import d = require("../d.json"); await import(`@/e`);\nimport "@shop/money/round"; // import "./x"\nlog("./y");',
    "src/b.ts src/c/index.tsx d.json src/e.vue money/round.js",
    "src/x.ts src/y.ts src/deep/e.ts",
  ],
  [
    "lib/a.cjs",
    '\ufeffconst { b } = require("..");\r\nconst c = <p>{require.resolve("./c/")}</p>;',
    "index.js lib/c/index.js",
    "",
  ],
  [
    "a.vue",
    '<template>import "./x"</template>\n<script setup lang="ts">\nimport B from "./B.vue";\n</script>',
    "B.vue",
    "x.js",
  ],
  [
    "shop/a/cart.py",
    'import json, shop.tax as t\nfrom . import b\nfrom ..rates import (\n  eu,\n)\n"""\nimport x\n"""',
    "shop/tax.py shop/a/__init__.py shop/a/b.py shop/rates/__init__.py shop/rates/eu.py",
    "x.py other/json.py",
  ],
  ["a/a.go", 'package a\nimport (\n\t"fmt"\n\tb "example.com/m/b"\n)', "b/one.go b/two.go", "fmt/x.go b/c/x.go"],
  [
    "src/lib.rs",
    "mod b;\n#[cfg(test)]\n// why\nmod x;\nfn f() { assert!(core_lib::g()); }",
    "src/b/mod.rs core/src/lib.rs",
    "src/x.rs",
  ],
  [
    "src/main/java/A.java",
    "import static x.B.f;\nimport y.*;\n/*\nimport z.X;\n*/",
    "src/main/java/x/B.java src/main/java/y/C.java",
    "src/main/java/z/X.java",
  ],
  ["src/A.kt", "import x.B", "src/x/B.kt", ""],
  ["spec/a.rb", 'require "shop/b"\nrequire_relative "c"\n# require "x"', "lib/shop/b.rb spec/c.rb", "lib/x.rb"],
  ["src/A.php", '<?php use App\\Tax\\B as T; require __DIR__ . "/c.php";', "src/Tax/B.php src/c.php", ""],
  ["src/A/A.cs", "using System; using Shop.Core;", "src/Shop.Core/B.cs", "src/X/X.cs"],
  ["src/a.c", '#include "b.h"\n#include <shop/c.h>\n// #include "x.h"', "src/b.h include/shop/c.h", "src/x.h"],
  ["lib/a.ex", "  alias MyShop.Cart", "lib/my_shop/cart.ex", ""],
])("reads the imports of %s", async (path, text, imported, others) => {
  const imports = await Imports.in(treeOf({ ...MANIFESTS, ...empty(`${imported} ${others}`), [path]: text }));
  expect([...new Set(await imports.filesOf([[path, text]]))]).toEqual(imported.split(" "));
});

test("a name that two other projects have leads to neither, and a computed one leads nowhere", async () => {
  const manifests = empty("app/pyproject.toml one/pyproject.toml two/pyproject.toml three/pyproject.toml");
  const files = { ...manifests, ...empty("one/util.py two/util.py three/src/tax.py"), "app/a.py": "import util, tax" };
  const imports = await Imports.in(treeOf(files));
  const [python] = ecosystemsOf("a.py");
  const reached = await Promise.all(["one", "two", "three"].map((goal) => imports.leadsTo(goal, ["app"], python)));
  expect(reached).toEqual([false, false, true]);
  expect(await imports.of("a.js", "require(name)")).toMatchObject([{ name: null, files: [], isCertain: false }]);
});

test("a configuration with a computed import seals the settings near it", async () => {
  const files = {
    ...empty("config/ci.js base.config.js src/config.js"),
    "jest.config.js": 'require("./config/" + mode)',
  };
  expect([...(await inheritanceOf(treeOf(files), new Set())).files]).toEqual([
    "config/ci.js",
    "base.config.js",
    "jest.config.js",
  ]);
});

test("follows the aliases of the tsconfig files above an importer", async () => {
  const files = {
    "tsconfig.base.json":
      '\ufeff{ // shared\n"compilerOptions": { "paths": { "@m/*": ["libs/m/*"], "tax": ["libs/tax/a.ts"] } } }',
    "web/tsconfig.json": '{ "compilerOptions": { "baseUrl": "code" } }',
    "other/tsconfig.json": '{ "compilerOptions": { "paths": { "x": ["x.ts"] } } }',
    ...empty("libs/m/round.ts libs/tax/a.ts web/code/cart/index.ts other/x.ts"),
  };
  const text = 'import "@m/round.js"; import "tax"; import "cart"; import "x"; import "react";';
  const imports = await Imports.in(treeOf(files));
  expect(await imports.filesOf([["web/a.ts", text]])).toEqual([
    "libs/m/round.ts",
    "libs/tax/a.ts",
    "web/code/cart/index.ts",
  ]);
});
