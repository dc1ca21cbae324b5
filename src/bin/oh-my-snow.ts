#!/usr/bin/env node
import { runPluginCli } from "../plugin/cli.ts";

process.exitCode = await runPluginCli(process.argv.slice(2));
