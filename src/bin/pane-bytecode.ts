// A step of the build. It saves the bytecode that every job would otherwise compile.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { runBundle } from "../platform/bytecode.ts";
import { packagePath } from "../platform/package.ts";

const bundle = packagePath("dist", "pane-bundle.cjs");
const { exports, script } = runBundle<typeof import("./pane-bundle.ts")>(bundle, createRequire(bundle));
await exports.warmUp();
writeFileSync(`${bundle}.bytecode`, script.createCachedData());
