// A step of the build. It saves the bytecode that every job and every `oms status` would otherwise compile.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { runBundle } from "../platform/bytecode.ts";
import { packagePath } from "../platform/package.ts";

const pane = packagePath("dist", "pane-bundle.cjs");
const { exports, script } = runBundle<typeof import("./pane-bundle.ts")>(pane, createRequire(pane));
await exports.warmUp();
writeFileSync(`${pane}.bytecode`, script.createCachedData());

// This bundle is small, so all of it is compiled. V8 takes bytecode only if it was saved under its usual options.
const status = packagePath("dist", "status-bundle.cjs");
setFlagsFromString("--no-lazy");
const whole = runBundle(status, createRequire(status)).script;
setFlagsFromString("--lazy");
writeFileSync(`${status}.bytecode`, whole.createCachedData());
