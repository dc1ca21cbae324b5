#!/usr/bin/env node
// Loads only what the command needs, since a plain `oms status` must be quick.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { runSaved } from "../platform/bytecode.ts";

const args = process.argv.slice(2);
if (args[0] === "status" && (args.length === 1 || args.join(" ") === "status --json"))
  runSaved<typeof import("./status-bundle.ts")>(join(__dirname, "status-bundle.cjs"), require).run(args.length > 1);
else
  void import(pathToFileURL(join(__dirname, "commands.js")).href).then((commands: typeof import("./commands.ts")) =>
    commands.run(args),
  );
