// What runs in each pane of OMS's tmux session. It is no command for people.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runBundle } from "../platform/bytecode.ts";

const bundle = join(__dirname, "pane-bundle.cjs");
const { exports } = runBundle<typeof import("./pane-bundle.ts")>(bundle, require, readFileSync(`${bundle}.bytecode`));
void exports.runPane(process.argv.slice(2));
