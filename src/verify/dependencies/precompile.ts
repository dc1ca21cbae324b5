// Third-party code is compiled once, with the install. Every run gets a copy, so none can write what another reads.
import { basename } from "node:path";
import type { Plan } from "../../campaign/verification.ts";
import { type Texts, within } from "../../ecosystems/manifest.ts";
import { collect } from "../../ecosystems/registry.ts";
import { commandsFor, inFolder } from "./steps.ts";

const RULES = collect(({ install }) => install?.precompile);

/** The commands that compile what the plan's checks will need. None of them runs a test. */
export function precompileCommands({ checks }: Plan, manifests: Texts): string[] {
  const all = RULES.flatMap(({ command, usualCheck }) => {
    const named = commandsFor(checks, (check) => command(check, manifests));
    if (named.length > 0) return named;
    // A script or a task runner may hide the tool.
    return checks.flatMap(({ cwd = "." }) => {
      const usual = command(usualCheck(within(manifests, cwd)) ?? "", manifests);
      return usual ? [inFolder(cwd, usual)] : [];
    });
  });
  return [...new Set(all)];
}

export const isPrecompiled = (path: string): boolean => RULES.some(({ output }) => output === basename(path));
